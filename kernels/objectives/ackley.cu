// Ackley, the paper's f6: 20 + e - 20 exp(-0.2 sqrt(mean x^2)) - exp(mean cos(2 pi x)).
constexpr double LOWER = -32.768, UPPER = 32.768;
constexpr double OPTIMUM_AT = 0, OPTIMUM = 0;

DEVICE Totals<2> term(real x, int i, int dim) { return {x * x, math::one_minus_cos_turns(x)}; }

// Written with expm1, so nothing cancels near the optimum.
DEVICE real finish(Totals<2> sums, int dim) {
    const real funnel = math::expm1(real(-0.2) * math::sqrt(sums[0] / real(dim)));
    const real ripple = math::expm1(-sums[1] / real(dim));
    return 0 - 20 * funnel - math::E * ripple;
}
