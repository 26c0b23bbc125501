// The constraints of an objective's file: how far a point breaks each, and the sum of that.
#pragma once

#include "objective.cuh"

#if CONSTRAINT_COUNT

WITH_OPTIONAL_ARGS(constraints)

// A constraint that is NaN, or that the function does not set, counts as broken.
DEVICE void find_violations(const Swarm& swarm, const real* x, real* violations) {
    for (int k = 0; k < CONSTRAINT_COUNT; ++k) violations[k] = real(NAN);
    call_constraints(swarm.args, x, dim_of(swarm), violations);
    for (int k = 0; k < CONSTRAINT_COUNT; ++k) {
        const real g = violations[k];
        const real excess = k < INEQUALITY_COUNT ? g : math::abs(g) - swarm.equality_tol;
        violations[k] = excess <= 0 ? 0 : excess;
    }
}

DEVICE real total_violation(const Swarm& swarm, const real* x) {
    real violations[CONSTRAINT_COUNT], total = 0;
    find_violations(swarm, x, violations);
    for (int k = 0; k < CONSTRAINT_COUNT; ++k) total += violations[k];
    return total;
}

#else

DEVICE real total_violation(const Swarm& swarm, const real* x) { return 0; }

#endif
