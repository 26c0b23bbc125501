// What joins the swarms of a run, between the launches of any engine.
//
// An engine takes each swarm for a run of its own. After its launch, unite_swarms finds the run's
// best, history and status, for generations swarm.generation to swarm.last_generation. Then, every
// `interval` generations, the swarms exchange something. Those kernels have a block for each swarm.
#include "../status.cuh"
#include "migration.cuh"

namespace cuda_sso {

DEVICE void unite_history(const Swarm& swarm, int run, real before) {
    const real* first = swarm.history + size_t(run) * swarm.swarms * swarm.history_slots;
    for (int generation = swarm.generation + threadIdx.x; generation <= swarm.last_generation;
         generation += blockDim.x) {
        if (!history_keeps(generation)) continue;
        const u32 slot = generation % HISTORY_CAPACITY;
        real best = before;
        for (int k = 0; k < swarm.swarms; ++k) {
            const real value = first[size_t(k) * swarm.history_slots + slot];
            if (better(value, best)) best = value;
        }
        swarm.run_history[size_t(run) * swarm.history_slots + slot] = best;
    }
}

// Of equal bests, the earliest wins, wherever launches end.
DEVICE void unite_bests(const Swarm& swarm, int run) {
    const int first = run * swarm.swarms, end = first + swarm.swarms;
    const bool begun = swarm.generation > 0;
    const Score before = begun ? swarm.run_gbest_score[run] : Score{};
    // Only a swarm with a slice forgets its best.
    unite_history(swarm, run, SLICED && begun ? history_value(before) : real(NAN));

    const auto dated = [&](int k) { return Candidate{swarm.gbest_score[k], swarm.improved_at[k]}; };
    Candidate mine = nobody();
    for (int k = first + threadIdx.x; k < end; k += blockDim.x) mine = best_of(mine, dated(k));
    const Candidate earliest = best_in_block(mine);
    if (begun && !better(earliest.score, before)) return;

    mine = nobody();
    for (int k = first + threadIdx.x; k < end; k += blockDim.x)
        if (!wins(earliest, dated(k))) mine = best_of(mine, Candidate{swarm.gbest_score[k], k});
    const Candidate best = best_in_block(mine);
    copy_row(swarm, gbest_row(swarm, best.particle), run_best_row(swarm, run));
    if (threadIdx.x == 0) {
        swarm.run_gbest_score[run] = best.score;
        swarm.run_improved_at[run] = earliest.particle;
    }
}

// A block for each run.
KERNEL(MAX_BLOCK) void unite_swarms(const Swarm swarm) {
    const int run = blockIdx.x;
    if (!goes_on(swarm, swarm.generation, run * swarm.swarms)) return;
    unite_bests(swarm, run);
    if (threadIdx.x == 0)
        record_status(swarm, run, swarm.last_generation, swarm.run_gbest_score[run],
                      swarm.run_improved_at[run]);
}

DEVICE bool takes_part(const Swarm& swarm) {
    return goes_on(swarm, swarm.last_generation, blockIdx.x);
}

KERNEL(MAX_BLOCK) void share_best(const Swarm swarm) {
    const int run = run_of(swarm, blockIdx.x);
    if (takes_part(swarm))
        offer_row_to_gbest(swarm, blockIdx.x, run_best_row(swarm, run), swarm.run_gbest_score[run]);
}

// Gives a swarm new values for the variables that others own, and voids the scores that it found
// with the old ones. They are each owner's best, as in van den Bergh and Engelbrecht's cooperative
// PSO (2004). Slices that are good alone may be bad together, so after a round that found nothing
// better they come from the run's best point.
KERNEL(MAX_BLOCK) void join_slices(const Swarm swarm) {
    if (!takes_part(swarm)) return;
    const int me = blockIdx.x, run = run_of(swarm, me), generation = swarm.last_generation;
    const bool gained = generation > 0 && swarm.run_improved_at[run] > generation - swarm.interval;
    for (int i = threadIdx.x; i < swarm.dim; i += blockDim.x) {
        const int owner = run * swarm.swarms + int((u64(i + 1) * swarm.swarms - 1) / swarm.dim);
        const real* from = gained ? gbest_row(swarm, owner) : run_best_row(swarm, run);
        if (owner != me) gbest_row(swarm, me)[i] = from[i];
    }
    for (int particle = threadIdx.x; particle < swarm.pop; particle += blockDim.x)
        pbest_score(swarm, generation, me, particle) = nobody().score;
    if (threadIdx.x == 0) swarm.gbest_score[me] = nobody().score;
}

KERNEL(MAX_BLOCK) void send_emigrants(const Swarm swarm) {
    if (takes_part(swarm)) send_from(swarm, blockIdx.x);
}

KERNEL(MAX_BLOCK) void take_immigrants(const Swarm swarm) {
    if (takes_part(swarm)) receive_at(swarm, blockIdx.x);
}

}  // namespace cuda_sso
