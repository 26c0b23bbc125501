// A trail on each item, which is the chance that an ant wants it. A solution is a bit for each.
//
// The items come sorted by their reduced profit in the LP relaxation, the best first. From that
// each has a prior chance. A trail starts there, and its MAX-MIN limits are drawn towards it, so
// that ants stray mostly on the items about which the relaxation is in doubt.
#pragma once

#include "../colony.cuh"

namespace cuda_sso {

// The instance's arrays. The weights come twice, for lanes that share items or constraints.
enum { PROFITS, BY_FOURS, BY_ITEM, CAPACITIES, PRIORS, SCALES, WORTHS };

struct Trails {
    float least;
    Data<float> priors;

    DEVICE Trails(const Job& job, int run)
        : least(job.least_trail), priors(array<float>(job, PRIORS)) {}

    DEVICE int deposits(const Value* x, int item) const { return x[item]; }

    template <class Visit> DEVICE void each_deposit(const Value* x, int item, Visit visit) const {
        if (x[item]) visit(item);
    }

    DEVICE float fresh(int item) const { return priors[item]; }

    DEVICE float limited(int item, float amount) const {
        return smaller(larger(amount, least * priors[item]), 1 - least * (1 - priors[item]));
    }

    // Ants read the trails as they are.
    DEVICE void publish(int item, float amount) const {}
    template <class AnyTeam>
    DEVICE void follow(const AnyTeam& team, const Value* restart_best) const {}
};

}  // namespace cuda_sso
