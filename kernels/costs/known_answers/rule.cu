// Stands in for a user's rule. It reads a peer, an array and each kind of random word.
struct Rule : RuleDefaults {
    static constexpr int PARTICLE_WORDS = 1;
    static constexpr int ARRAYS = 1;
    static constexpr int PEERS = 1;
    static constexpr bool SWARM_WORD = true;

    DEVICE void start(const Particle& p, Variable& v) const { v.extra[0] = 0; }

    DEVICE int peer(const Particle& p, int k) const { return below(p.word[0], p.pop); }

    DEVICE real move(const Particle& p, Variable& v) const {
        v.extra[0] = v.extra[0] / 2 + uniform(p.swarm_word) * (v.peer[0] - v.x);
        return (v.pbest + v.gbest) / 2 + (uniform(v.word[0]) - real(0.5)) * v.extra[0];
    }
};
