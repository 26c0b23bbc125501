// A user's rule that uses every name which release b3a38f9 put between an objective and a rule.
SWITCH(TABLES, 0);
SWITCH(NEIGHBOURS, 2);

// A parameter that is called cg brings the constant OWN_FRESH_WORD.
struct Parameters {
    double step = 0.5, cg = 0.75;
};

namespace the_objective = objective;
static_assert(RULE_LIMIT == 4 && !OWN_FRESH_WORD);
static_assert(sizeof(Words) == 16 && sizeof(RoundKeys) == 80 && sizeof(Product<u32>) == 8);

// Every thread of a block must call this, so a rule can only name it.
using BlockBest = decltype(best_in_block<best_of>(nobody()));

DEVICE u32 all_of_philox(u32 word, int generation) {
    RoundKeys keys;
    UNROLL for (int round = 0; round < 10; ++round)
        keys.word[round][0] = keys.word[round][1] = spread(round);
    u32 counter[4] = {word, 1, 2, 3};
    philox_rounds(keys, counter);
    const Words keyed = philox(keys, counter[0], 0, 0, 0);
    const Words seeded = philox(u64(7), keyed.word[1], generation, 0, 0);
    const Product<u32> product = multiply(seeded.word[2], further_word(word, 3));
    return product.high ^ product.low;
}

struct Rule : RuleDefaults {
    static constexpr int VARIABLE_WORDS = 2;
    static constexpr int PARTICLE_WORDS = 2;
    static constexpr int ARRAYS = 2;
    static constexpr int PEERS = NEIGHBOURS;
    static constexpr bool SWARM_WORD = true;
    static constexpr bool READS_RANKING = TABLES;
    static constexpr bool READS_WHEEL = TABLES;
    static constexpr bool TIES_REPLACE = true;
    static constexpr bool ALWAYS_REPLACE = RuleDefaults::ALWAYS_REPLACE;
    static constexpr bool REORDERS = TABLES;
    static constexpr bool OFTEN_IMPROVES = false;
    static constexpr bool STAYS_IN_BOUNDS = false;

    real step, fresh_above;

    DEVICE Rule(const Parameters& parameters, int dim)
        : step(real(parameters.step / dim)), fresh_above(real(parameters.cg)) {}

    DEVICE void start(const Particle& p, Variable& v) const {
        v.extra[0] = (v.at(uniform(v.word[0])) - v.x) / 4;
        v.extra[1] = real(p.index + v.index) / 64;
    }

    DEVICE int peer(const Particle& p, int k) const {
        const int drawn = below(p.word[k], p.pop);
        if constexpr (TABLES)
            return k ? p.ranking[drawn / 2].particle : int(p.wheel[drawn] % p.pop);
        const Score score = each_part(p.pbest_score[drawn], [](real part) { return part; });
        const Candidate other{make_score(value_of(score), violation_of(score)), drawn};
        const Candidate own{p.pbest_score[p.index], p.index};
        const Choice choose = best_of;
        const BlockBest best = choose(choose(nobody(), other), own);
        const bool close = better(value_of(other.score), 2 * value_of(own.score));
        return feasible(score) && (wins(other, own) || close) ? drawn : best.particle;
    }

    DEVICE int source(const Particle& p, int index) const { return p.dim - 1 - index; }

    DEVICE real move(const Particle& p, Variable& v) const {
        const bool owned = !SLICED || (p.own_from <= v.index && v.index < p.own_to && !p.rescoring);
        const real u = uniform(all_of_philox(v.word[0], p.generation));
        const real pull = NEIGHBOURS ? v.peer[0] - v.peer[1] : v.pbest - v.x;
        v.extra[0] = v.extra[0] / 2 + uniform(p.swarm_word) * pull;
        v.extra[1] = -v.extra[1] / 2;
        if (owned && u > fresh_above) return (v.lower + v.upper) / 2 + (u - real(0.875)) * v.width;
        return (v.pbest + v.gbest) / 2 + step * (v.extra[0] + v.extra[1]) * uniform(v.word[1]);
    }
};
