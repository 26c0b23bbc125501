// The two halves of PSO's move, each as a rule that an engine can run.
#pragma once

#include "../rule.cuh"

namespace cuda_sso {

struct VelocityStep : Rule {
    static constexpr bool STAYS_IN_BOUNDS = true;

    DEVICE real move(const Particle& p, Variable& v) const {
        v.extra[0] = new_velocity(v);
        return v.x;
    }
};

struct PositionStep : Rule {
    static constexpr int VARIABLE_WORDS = 0;
    static constexpr int PEERS = 0;

    DEVICE real move(const Particle& p, Variable& v) const { return new_position(v, v.extra[0]); }
};

}  // namespace cuda_sso
