// The linear test function of Zgeras, Brehm and Akselrod: distances of neighbours on a ring.
constexpr double LOWER = -5, UPPER = 5;

DEVICE real evaluate(const real* x, int dim) {
    real sum = math::abs(x[dim - 1] - x[0]);
    for (int i = 1; i < dim; ++i) sum += math::abs(x[i - 1] - x[i]);
    return sum;
}
