// A rule for tests that uses every part of the seam: a velocity array, two random words for each
// variable, one for each particle, and the pBest and scores of its neighbours on a ring.
struct Rule : RuleDefaults {
    static constexpr int VARIABLE_WORDS = 2;
    static constexpr int PARTICLE_WORDS = 1;
    static constexpr int ARRAYS = 1;
    static constexpr int PEERS = 2;

    real inertia;

    DEVICE explicit Rule(const Parameters& parameters) : inertia(real(parameters.inertia)) {}

    DEVICE void start(const Particle& p, Variable& v) const {
        v.extra[0] = (uniform(v.word[0]) - uniform(v.word[1])) * v.width;
    }

    // Peer 0 is the better neighbour, and peer 1 the one that the particle's word picks.
    DEVICE int peer(const Particle& p, int k) const {
        const int left = (p.index + p.pop - 1) % p.pop, right = (p.index + 1) % p.pop;
        const bool take_right =
            k == 0 ? better(p.pbest_score[right], p.pbest_score[left]) : p.word[0] & 1;
        return take_right ? right : left;
    }

    DEVICE real move(const Particle& p, Variable& v) const {
        real& velocity = v.extra[0];
        const real guide = (v.index + p.generation) & 1 ? v.gbest : v.peer[1];
        velocity = inertia * velocity + uniform(v.word[0]) * (v.pbest - v.x) +
                   uniform(v.word[1]) * (v.peer[0] - v.x) + real(0.25) * (guide - v.x);
        return smaller(larger(v.x + velocity, v.lower), v.upper);
    }
};
