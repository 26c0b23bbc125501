// Schwefel 1.2: the sum of the squares of all leading sums of x.
// It is no sum of independent terms, so it is given the whole point.
constexpr double LOWER = -65.536, UPPER = 65.536;
constexpr double OPTIMUM_AT = 0, OPTIMUM = 0;

DEVICE real evaluate(const real* x, int dim, const real* data) {
    real leading = 0, sum = 0;
    for (int i = 0; i < dim; ++i) {
        leading += x[i];
        sum = math::fma(leading, leading, sum);
    }
    return sum;
}
