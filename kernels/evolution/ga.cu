// A generational genetic algorithm on real genes: selection, crossover, mutation and elitism.
//
// The population is the pBests. Each place gets one child of two parents, which always replaces
// what was there. The operators are scalar functions: operators.cu gives each a kernel of its own,
// and every other form does all three at once through `peer` and `move`.
SWITCH(ROULETTE, 0);  // with neither this nor BY_RANK, parents win tournaments
SWITCH(BY_RANK, 0);
SWITCH(SORTED, 0);  // for BY_RANK or several elites; sso.GA works it out
SWITCH(LONG_TOURNAMENT, 0);  // for more than two contestants; sso.GA works it out
SWITCH(ONE_POINT, 0);
SWITCH(ONE_GENE, 0);
SWITCH(INVERSION, 0);  // mutation reorders genes, and changes none

struct Parameters {
    double tournament_size = 2;
    double pressure = 1.5;  // by rank, how many times as likely the best is as the median
    double crossover_rate = 0.9;
    double mutation_rate = -1;    // of each gene, or of the child; below 0, once a child
    double mutation_range = 0.1;  // the longest step, as a share of the box's width
    double elites = 1;
};

struct Rule : RuleDefaults {
    static constexpr int VARIABLE_WORDS = INVERSION || (ONE_POINT && ONE_GENE) ? 0 : 1;
    static constexpr int PARTICLE_WORDS = 4;
    static constexpr int PEERS = 2;
    static constexpr bool READS_RANKING = SORTED;
    static constexpr bool READS_WHEEL = ROULETTE;
    static constexpr bool REORDERS = INVERSION;
    static constexpr bool ALWAYS_REPLACE = true;
    static_assert(SORTED || !BY_RANK, "BY_RANK needs SORTED");

    int tournament_size, elites;
    u32 two_ranks_below, cross_below;  // for a word's top 31 bits
    u32 mutate_below;
    real half_range;

    DEVICE Rule(const Parameters& parameters, int dim)
        : tournament_size(int(parameters.tournament_size)),
          elites(smaller(int(parameters.elites), SORTED ? 0x7fffffff : 1)),
          two_ranks_below(u32((parameters.pressure - 1) * 0x1p31)),
          cross_below(u32(parameters.crossover_rate * 0x1p31)),
          half_range(real(parameters.mutation_range / 2)) {
        const double usual = ONE_GENE || INVERSION ? 1 : 1.0 / dim;
        const double rate = parameters.mutation_rate;
        mutate_below = u32((rate < 0 ? usual : rate) * (0x1p32 - 1));
    }

    // Selection. Contestants are drawn with replacement, and the first of equals wins. Without
    // a loop, all four scores of a child's two tournaments are fetched at once.
    DEVICE int by_tournament(const Particle& p, u32 word) const {
        const auto after_round = [&](int round, int holder) {
            const int rival = below(further_word(word, round), p.pop);
            const bool beaten = better(p.pbest_score[rival], p.pbest_score[holder]);
            return beaten & (round < tournament_size) ? rival : holder;
        };
        int winner = after_round(1, below(word, p.pop));
        NO_UNROLL for (int round = 2; LONG_TOURNAMENT && round < tournament_size; ++round)
            winner = after_round(round, winner);
        return winner;
    }

    // The first individual whose running total passes the ball.
    DEVICE int by_roulette(const Particle& p, u32 word) const {
        const u64 ball = u64(word * 0x1p-32 * double(p.wheel[p.pop - 1]));
        int low = 0, high = p.pop - 1;
        while (low < high) {
            const int middle = (low + high) / 2;
            if (p.wheel[middle] > ball) high = middle;
            else low = middle + 1;
        }
        return low;
    }

    // The lower of two ranks has a chance that falls in a straight line, as in Baker's ranking.
    DEVICE int by_rank(const Particle& p, u32 word) const {
        const int rank = below(word, p.pop), other = below(further_word(word, 1), p.pop);
        const bool two_ranks = further_word(word, 2) >> 1 < two_ranks_below;
        return p.ranking[two_ranks ? smaller(rank, other) : rank].particle;
    }

    // A child that does not cross has the same parent twice.
    DEVICE int peer(const Particle& p, int k) const {
        if (SORTED && p.index < elites) return p.ranking[p.index].particle;
        const bool crosses = p.word[2] >> 1 < cross_below;
        const u32 word = k == 1 && crosses ? p.word[1] : p.word[0];
        if (ROULETTE) return by_roulette(p, word);
        return BY_RANK ? by_rank(p, word) : by_tournament(p, word);
    }

    // Crossover, at the parents' gene number `index`. The first elite is gBest, which needs no
    // sorting. A gene that may be moved tosses a coin that any variable can work out.
    DEVICE real crossed(const Particle& p, const Variable& v, int index) const {
        const int cut = 1 + below(further_word(p.word[2], 1), p.dim - 1);
        const u32 coin = INVERSION ? further_word(p.word[2], 2 + index) : v.word[0];
        const bool from_second = ONE_POINT ? index >= cut : coin & 1;
        const real gene = from_second ? v.peer[1] : v.peer[0];
        return (p.index == 0) & (elites > 0) ? v.gbest : gene;
    }

    // Mutation, after the breeder GA of Muehlenbein and Schlierkamp-Voosen (1993): a step is as
    // likely to lie in any of 16 octaves below the range. Its size is built from a float's bits.
    DEVICE real mutated(const Particle& p, const Variable& v, real gene) const {
        const u32 word = ONE_GENE ? p.word[3] : v.word[0];
        const bool chosen = !ONE_GENE || v.index == below(further_word(word, 1), p.dim);
        const bool mutates = chosen & (word < (p.index < elites ? 0 : mutate_below));
        const real step = same_bits<float>((spread(word) & 0x87ffffffu) | 0x38000000u);  // below 2
        return mutates ? math::fma(step, half_range * v.width, gene) : gene;
    }

    // Mutation of a permutation: the genes from one random place to another are reversed.
    DEVICE int source(const Particle& p, int index) const {
        const int one = below(further_word(p.word[3], 1), p.dim);
        const int drawn = below(further_word(p.word[3], 2), p.dim - 1);
        const int other = smaller(drawn + (drawn >= one), p.dim - 1);
        const bool mutates = p.word[3] < (p.index < elites ? 0 : mutate_below);
        const bool inside = (index >= smaller(one, other)) & (index <= larger(one, other));
        return mutates & inside ? one + other - index : index;
    }

    DEVICE real move(const Particle& p, Variable& v) const {
        if (INVERSION) return crossed(p, v, source(p, v.index));
        return mutated(p, v, crossed(p, v, v.index));
    }
};
