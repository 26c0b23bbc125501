// Evaporation and deposit, within MAX-MIN limits. `parts` blocks share a colony.
//
// In each group of `squad` ants, the best one is an elite ant, and deposits pheromone. A trail
// moves towards the share of the elite that used it, and the restart-best solution has a share of
// its own. Deposits are counted in whole numbers, so both ways to count them give the same bits:
//
//     gather   a thread for each trail asks each elite ant
//     atomic   a thread for each entry of each elite ant adds to the trails that it uses
//
// A problem's file defines `Trails`, with
//
//     deposits(x, trail), each_deposit(x, entry, visit)    the same, seen from either side
//     fresh(trail), limited(trail, amount)
//     publish(trail, amount), follow(team, restart_best)   prepare what the ants read
#include "atomics.cuh"
#include "colony.cuh"

namespace cuda_sso {

// The threads of all blocks that share a colony.
struct TrailTeam {
    int parts;

    DEVICE int rank() const { return blockIdx.x % parts * blockDim.x + threadIdx.x; }
    DEVICE int size() const { return parts * blockDim.x; }
};

DEVICE const Value* elite_of(const Job& job, int run, int squad) {
    return solution_of(job, {run, job.elites[size_t(run) * job.squads + squad]});
}

KERNEL(256) FLATTENED void scatter_deposits(const Job job) {
    const int run = blockIdx.x / job.parts;
    if (job.colonies[run].update != DEPOSIT) return;
    const Trails trails(job, run);
    int* const deposits = job.deposits + size_t(run) * job.trail_count;
    const u64 n = job.n, entries = squads_in(job, job.statuses[run].generation) * n;
    each(TrailTeam{job.parts}, entries, [&](u64 k) {
        trails.each_deposit(elite_of(job, run, k / n), k % n,
                            [&](int t) { count_up(deposits + t); });
    });
}

KERNEL(256) FLATTENED void update_trails(const Job job) {
    const int run = blockIdx.x / job.parts, update = job.colonies[run].update;
    if (update == NOTHING) return;
    const TrailTeam team{job.parts};
    const Trails trails(job, run);
    const Value* const restart_best = restart_best_of(job, run);
    const int squads = squads_in(job, job.statuses[run].generation);
    float* const amounts = job.trails + size_t(run) * job.trail_count;
    int* const counted = job.deposits + size_t(run) * job.trail_count;

    each(team, job.trail_count, [&](int trail) {
        float amount = update == RESET ? trails.fresh(trail) : amounts[trail];
        if (update == DEPOSIT) {
            int deposits = 0;
            if (job.atomic) deposits = counted[trail], counted[trail] = 0;
            for (int squad = 0; squad < squads && !job.atomic; ++squad)
                deposits += trails.deposits(elite_of(job, run, squad), trail);
            const float share = (1 - job.loyalty) * float(deposits) / float(squads) +
                                job.loyalty * float(trails.deposits(restart_best, trail));
            amount = trails.limited(trail, amount + job.evaporation * (share - amount));
        }
        amounts[trail] = amount;
        trails.publish(trail, amount);
    });
    trails.follow(team, restart_best);
}

}  // namespace cuda_sso
