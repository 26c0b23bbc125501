// Rosenbrock, the paper's f4: the sum of 100 (next - x^2)^2 + (1 - x)^2 over adjacent pairs.
constexpr double LOWER = -2.048, UPPER = 2.048;
constexpr double OPTIMUM_AT = 1, OPTIMUM = 0;

DEVICE real term(real x, real next, int i, int dim) {
    const real valley = math::fma(-x, x, next);
    return math::fma(100 * valley, valley, math::square(1 - x));
}

DEVICE real finish(real sum, int dim) { return sum; }
