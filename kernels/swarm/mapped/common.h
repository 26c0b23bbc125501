// A mapping's operations on a CPU: the kernels that every algorithm has.
//
// A mapping gives each operation of a generation to one thread, to all cores or to the GPU. The
// GPU runs the staged engine's kernels, and a CPU runs these, which are vectorised. The file that
// includes this one adds the moves.
#pragma once

#include "../../evolution/selection.cuh"
#include "../tile_bests.h"
#include "../tile_kernels.h"

template <class Visit> DEVICE void each_moving_run(const Swarm& swarm, Visit visit) {
    each_run(swarm, [&](int run) {
        if (moves_on(swarm, run)) visit(run);
    });
}

KERNEL(MAX_BLOCK) void start_particles(const Swarm swarm) {
    each_run(swarm, [&](int run) { move_run<true>(swarm, make_rule(swarm), run); });
}

// Updates pBest and gBest from `score`.
KERNEL(MAX_BLOCK) void accept_scores(const Swarm swarm) {
    const int generation = swarm.generation;
    each_run(swarm, [&](int run) {
        if (!goes_on(swarm, generation, run)) return;
        const Score* const scores = swarm.score + particle_number(swarm, run, 0);
        const Candidate best = best_of_tiles(swarm, generation, run, [&](const Tile& tile) {
            return update_pbests(swarm, tile, scores + tile.first);
        });
        offer_to_gbest(swarm, generation, run, best);
        record_history(swarm, generation, run, swarm.gbest_score[run]);
    });
}
