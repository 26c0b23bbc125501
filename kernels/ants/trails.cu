// Evaporation and deposit, within MAX-MIN limits. `parts` blocks share a colony.
//
// A trail moves towards the share of the elite that used it, and the leader has a share of its own.
// The elite's votes are counted in whole numbers, so both ways to count them give the same bits:
//
//     gather   a thread for each trail asks each elite ant
//     atomic   a thread for each entry of each elite ant adds to the trails that it uses
//
// A problem's file defines `Trails`, with
//
//     votes(x, trail), each_vote(x, entry, visit)   the same votes, seen from either side
//     fresh(trail), limited(trail, amount)
//     publish(trail, amount), follow(team, leader)  prepare what the ants read
#include "atomics.cuh"
#include "colony.cuh"

// The threads of all blocks that share a colony.
struct Layers {
    int parts;

    DEVICE int rank() const { return blockIdx.x % parts * blockDim.x + threadIdx.x; }
    DEVICE int size() const { return parts * blockDim.x; }
};

DEVICE const Value* elite_of(const Colony& job, int run, int squad) {
    return solution_of(job, {run, job.elites[size_t(run) * job.squads + squad]});
}

KERNEL(256) FLATTENED void scatter_votes(const Colony job) {
    const int run = blockIdx.x / job.parts;
    if (job.nests[run].laying != DEPOSIT) return;
    const Trails trails(job, run);
    int* const votes = job.votes + size_t(run) * job.trail_count;
    const u64 n = job.n, entries = squads_in(job, job.standings[run].generation) * n;
    each(Layers{job.parts}, entries, [&](u64 k) {
        trails.each_vote(elite_of(job, run, k / n), k % n, [&](int t) { count_up(votes + t); });
    });
}

KERNEL(256) FLATTENED void lay_trails(const Colony job) {
    const int run = blockIdx.x / job.parts, laying = job.nests[run].laying;
    if (laying == NOTHING) return;
    const Layers layers{job.parts};
    const Trails trails(job, run);
    const Value* const leader = leader_of(job, run);
    const int squads = squads_in(job, job.standings[run].generation);
    float* const amounts = job.trails + size_t(run) * job.trail_count;
    int* const counted = job.votes + size_t(run) * job.trail_count;

    each(layers, job.trail_count, [&](int trail) {
        float amount = laying == RESET ? trails.fresh(trail) : amounts[trail];
        if (laying == DEPOSIT) {
            int votes = 0;
            if (job.atomic) votes = counted[trail], counted[trail] = 0;
            for (int squad = 0; squad < squads && !job.atomic; ++squad)
                votes += trails.votes(elite_of(job, run, squad), trail);
            const float share = (1 - job.loyalty) * float(votes) / float(squads) +
                                job.loyalty * float(trails.votes(leader, trail));
            amount = trails.limited(trail, amount + job.evaporation * (share - amount));
        }
        amounts[trail] = amount;
        trails.publish(trail, amount);
    });
    trails.follow(layers, leader);
}
