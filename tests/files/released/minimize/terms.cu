// A user's objective of terms, which read the next variable and an array, with a sum and a product.
constexpr double LOWER = -3, UPPER = 4;

DEVICE Totals<1, 1> term(real x, real next, int i, int dim, Args args) {
    return {math::square(x - args[0][i]) + math::abs(next - x), 1 + x * x / 64};
}

DEVICE real finish(Totals<1, 1> totals, int dim) { return totals[0] + math::log(totals[1]); }
