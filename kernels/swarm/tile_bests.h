// How a CPU updates pBest and gBest from a tile's scores.
#pragma once

#include "stopping.cuh"
#include "tile.h"

#pragma omp declare reduction(best : Candidate : omp_out = best_of(omp_out, omp_in)) \
    initializer(omp_priv = nobody())

// As each_tile, where each visit returns a candidate.
template <class Visit>
DEVICE Candidate best_of_tiles(const Swarm& swarm, int generation, int run, Visit visit) {
    const int rows = rows_in_a_tile(swarm);
    const auto visit_from = [&](int first) {
        return visit(Tile{generation, run, first, smaller(rows, swarm.pop - first)});
    };
    Candidate best = nobody();
    if (spare_threads > 1) {
#pragma omp parallel for schedule(static) reduction(best : best) num_threads(spare_threads)
        for (int first = 0; first < swarm.pop; first += rows)
            best = best_of(best, visit_from(first));
    } else {
        for (int first = 0; first < swarm.pop; first += rows)
            best = best_of(best, visit_from(first));
    }
    return best;
}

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
