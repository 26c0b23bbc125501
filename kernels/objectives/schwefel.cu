// Schwefel, the paper's f9: 418.9829 dim - the sum of x sin(sqrt|x|).
// These are the usual bounds; the paper's are -5.12 and 5.12.
constexpr double LOWER = -500, UPPER = 500;
// 418.9829 is rounded, so the minimum is slightly above 0.
constexpr double OPTIMUM_AT = 420.96874635998203, OPTIMUM_PER_VARIABLE = 1.2727566293725e-5;
// Farther out the function falls below its optimum, so a shift must not bring that into the box.
constexpr double OPTIMUM_HOLDS_FROM = -525, OPTIMUM_HOLDS_TO = 666;

DEVICE real term(real x, int i, int dim) {
    return math::fma(-x, math::sin(math::sqrt(math::abs(x))), real(418.9829));
}

DEVICE real finish(real sum, int dim) { return sum; }
