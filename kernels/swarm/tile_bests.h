// How a CPU updates pBest and gBest from a tile's scores.
#pragma once

#include "stopping.cuh"
#include "tile.h"

// Returns the best of the particles that replaced their pBest.
DEVICE Candidate update_pbests(const Swarm& swarm, const Tile& tile, const Score* scores) {
    Candidate best = nobody();
    const int generation = tile.generation, run = tile.run;
    for (int row = 0; row < tile.rows; ++row) {
        const int particle = tile.first + row;
        const Score old_score =
            generation == 0 ? Score{} : pbest_score(swarm, generation - 1, run, particle);
        const bool improved = generation == 0 || replaces_pbest(scores[row], old_score);
        if (!improved && !TWO_PBESTS) continue;
        const real* from = improved ? x_row(swarm, run, particle)
                                    : pbest_row(swarm, generation - 1, run, particle);
        memcpy(pbest_row(swarm, generation, run, particle), from, swarm.stride * sizeof(real));
        pbest_score(swarm, generation, run, particle) = improved ? scores[row] : old_score;
        if (improved) best = best_of(best, Candidate{scores[row], particle});
    }
    return best;
}

static void offer_to_gbest(const Swarm& swarm, int generation, int run, Candidate best) {
    if (generation > 0 && !better(best.score, swarm.gbest_score[run])) return;
    memcpy(gbest_row(swarm, run), pbest_row(swarm, generation, run, best.particle),
           swarm.stride * sizeof(real));
    swarm.gbest_score[run] = best.score;
    swarm.improved_at[run] = generation;
}
