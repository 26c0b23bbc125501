// The step function of Simplified Swarm Optimization: Eq. 1 of Zhu et al. (2025).
//
// Each variable draws rho in [0, 1). Below cw it keeps its value, below cp it takes pBest's, below
// cg it takes gBest's, and otherwise it takes a fresh value, uniform within its bounds.
//
// One word serves for both rho and the fresh value: given that rho is above cg, it is uniform
// there. When cg is so close to 1 that fewer than 24 bits would be left, Python sets
// OWN_FRESH_WORD and the fresh value gets a second word.
struct Parameters {
    double cw = 0.3, cp = 0.6, cg = 0.8;
};

struct Rule : RuleDefaults {
    static constexpr int VARIABLE_WORDS = OWN_FRESH_WORD ? 2 : 1;
    static constexpr bool STAYS_IN_BOUNDS = true;

    // rho is a whole number below RANGE. With 31 bits, a threshold of 1 still fits in a word.
    static constexpr double RANGE = OWN_FRESH_WORD ? 0x1p31 : 0x1p32;

    u32 keep_below, pbest_below, gbest_below;
    real to_unit;  // a shade small, so that rounding cannot carry a fresh value past its bound

    DEVICE explicit Rule(const Parameters& parameters)
        : keep_below(u32(parameters.cw * RANGE)),
          pbest_below(u32(parameters.cp * RANGE)),
          gbest_below(u32(parameters.cg * RANGE)),
          to_unit(real((1 - 2 * double(math::EPS)) / (0x1p32 - gbest_below))) {}

    DEVICE real move(const Particle& p, Variable& v) const {
        const u32 rho = OWN_FRESH_WORD ? v.word[0] >> 1 : v.word[0];
        const real u = OWN_FRESH_WORD ? uniform(v.word[1]) : real(rho - gbest_below) * to_unit;
        real x = v.at(u);
        x = rho < gbest_below ? v.gbest : x;
        x = rho < pbest_below ? v.pbest : x;
        x = rho < keep_below ? v.x : x;
        return x;
    }
};
