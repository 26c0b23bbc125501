// The advisor's quadratic class: the squares of all leading sums, in dim (dim + 1) / 2 additions.
//
// Each sum starts from its own last variable. No two then share a rounding, so no compiler may
// reuse one for the next, which would make the work linear.
constexpr double LOWER = -5, UPPER = 5;

DEVICE real evaluate(const real* x, int dim) {
    real sum = 0;
    for (int i = 0; i < dim; ++i) {
        real leading = x[i] - 1;
        for (int j = 0; j < i; ++j) leading += x[j];
        sum += leading * leading;
    }
    return sum;
}
