// Particle swarm optimization (Kennedy and Eberhart, 1995).
//
//     velocity = inertia velocity + cognitive r1 (pBest - x) + social r2 (guide - x)
//
// The guide is gBest, or on a ring the best pBest of the particle and its two neighbours. r1 and r2
// are the two halves of the variable's word. Constriction is this formula with all three weights
// times chi. The defaults below are such, and sso.PSO works out others if it is given a weight.
// A variable that would leave the box stops on the bound, and turns back at half its speed, as in
// Clerc's Standard PSO 2011.
SWITCH(RING, 0);

struct Parameters {
    double inertia = 0.7298437881283576;
    double cognitive = 1.496179765663133, social = 1.496179765663133;
    double velocity_limit = 0.5;  // as a share of the box's width
};

struct Rule : RuleDefaults {
    static constexpr int ARRAYS = 1;
    static constexpr int PEERS = RING;
    static constexpr bool OFTEN_IMPROVES = true;

    // A dying velocity would end as a subnormal number for good, and those slow a CPU severalfold.
    static constexpr real LEAST_SPEED = math::SINGLE ? 0x1p-120 : 0x1p-1000;

    real inertia, cognitive, social, velocity_limit;

    DEVICE explicit Rule(const Parameters& parameters)
        : inertia(real(parameters.inertia)),
          cognitive(real(parameters.cognitive * 0x1p-16)),
          social(real(parameters.social * 0x1p-16)),
          velocity_limit(real(parameters.velocity_limit)) {}

    // Halfway to a second random point.
    DEVICE void start(const Particle& p, Variable& v) const {
        v.extra[0] = (v.at(uniform(v.word[0])) - v.x) * real(0.5);
    }

    DEVICE int peer(const Particle& p, int k) const {
        const int left = (p.index > 0 ? p.index : p.pop) - 1;
        const int right = p.index + 1 < p.pop ? p.index + 1 : 0;
        const int other = better(p.pbest_score[right], p.pbest_score[left]) ? right : left;
        return better(p.pbest_score[other], p.pbest_score[p.index]) ? other : p.index;
    }

    DEVICE real new_velocity(const Variable& v) const {
        const real r1 = real(int(v.word[0] >> 16)), r2 = real(int(v.word[0] & 0xffff));
        const real guide = RING ? v.peer[0] : v.gbest, limit = velocity_limit * v.width;
        real velocity = math::fma(cognitive * r1, v.pbest - v.x, inertia * v.extra[0]);
        velocity = math::fma(social * r2, guide - v.x, velocity);
        velocity = smaller(larger(-limit, velocity), limit);
        return math::abs(velocity) < LEAST_SPEED ? 0 : velocity;
    }

    DEVICE real new_position(Variable& v, real velocity) const {
        const real x = v.x + velocity;
        v.extra[0] = (x < v.lower) | (x > v.upper) ? real(-0.5) * velocity : velocity;
        return x;
    }

    DEVICE real move(const Particle& p, Variable& v) const {
        return new_position(v, new_velocity(v));
    }
};
