// A user's rule that defines common words of its own, at the top level.
#include "common_words.cuh"

struct Rule : RuleDefaults {
    DEVICE real move(const Particle& p, Variable& v) const {
        const real step = own_number() * v.width * (uniform(v.word[0]) - real(0.5));
        return clamp((v.pbest + v.gbest) / 2 + step, v.lower, v.upper);
    }
};
