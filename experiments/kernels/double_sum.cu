// The quadratic test function of Zgeras, Brehm and Akselrod: all variables, added dim times over.
//
// That is dim times their sum, but one running total rounds each addition, so none can be saved.
constexpr double LOWER = -5, UPPER = 5;

DEVICE real evaluate(const real* x, int dim) {
    real sum = 0;
    for (int pass = 0; pass < dim; ++pass)
        for (int i = 0; i < dim; ++i) sum += x[i];
    return sum;
}
