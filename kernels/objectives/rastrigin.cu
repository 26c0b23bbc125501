// Rastrigin, the paper's f5: 10 dim + the sum of x^2 - 10 cos(2 pi x).
constexpr double LOWER = -5.12, UPPER = 5.12;
constexpr double OPTIMUM_AT = 0, OPTIMUM = 0;

// Each term takes its share of 10 dim, so nothing cancels near the optimum.
DEVICE real term(real x, int i, int dim) {
    return math::fma(10, math::one_minus_cos_turns(x), x * x);
}

DEVICE real finish(real sum, int dim) { return sum; }
