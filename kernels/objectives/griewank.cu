// Griewank, the paper's f7: 1 + the sum of x^2 / 4000 - the product of cos(x / sqrt(i)).
constexpr double LOWER = -600, UPPER = 600;
constexpr double OPTIMUM_AT = 0, OPTIMUM = 0;

// The formula counts i from 1. The reciprocal does not depend on x, so it can leave the loop.
DEVICE Totals<1, 1> term(real x, int i, int dim) {
    return {x * x, math::cos(x * (1 / math::sqrt(real(i + 1))))};
}

DEVICE real finish(Totals<1, 1> totals, int dim) { return totals[0] / 4000 + (1 - totals[1]); }
