// The fused engine's form for a CPU: vectorised tiles, and many generations in a call.
//
// With a block for each run, the launcher's threads share the runs. With one block, the runs go
// one after another and the threads share each generation's tiles.
// run_sequential is the paper's CPU-SSO (Algorithm 1): gBest changes after each particle.
#include "../tile.h"

#pragma omp declare reduction(best : Candidate : omp_out = best_of(omp_out, omp_in)) \
    initializer(omp_priv = nobody())

// Moves and scores a tile and updates its pBests. Returns the best of those that improved.
template <bool START>
__attribute__((flatten, noinline)) static Candidate advance_tile(const Swarm& swarm,
                                                                 const Rule rule,
                                                                 const TileDraws& draws,
                                                                 const Tile tile) {
    real scores[TILE_ROWS];
    move_tile<START>(swarm, rule, draws, tile);
    score_tile(swarm, tile, scores);

    Candidate best = nobody();
    const int generation = tile.generation, run = tile.run;
    for (int row = 0; row < tile.rows; ++row) {
        const int particle = tile.first + row;
        const real old_score = START ? 0 : pbest_score(swarm, generation - 1, run, particle);
        const bool improved = START || better(scores[row], old_score);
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
}

template <bool START>
static void advance_together(const Swarm& swarm, const Rule& rule, const TileDraws& draws,
                             int generation, int run) {
    const auto advance_from = [&](int first) {
        const Tile tile{generation, run, first, smaller(TILE_ROWS, swarm.pop - first)};
        return advance_tile<START>(swarm, rule, draws, tile);
    };
    Candidate best = nobody();
    if (spare_threads > 1) {
#pragma omp parallel for schedule(static) reduction(best : best) num_threads(spare_threads)
        for (int first = 0; first < swarm.pop; first += TILE_ROWS)
            best = best_of(best, advance_from(first));
    } else {
        for (int first = 0; first < swarm.pop; first += TILE_ROWS)
            best = best_of(best, advance_from(first));
    }
    offer_to_gbest(swarm, generation, run, best);
}

static void advance_in_turn(const Swarm& swarm, const Rule& rule, const TileDraws& draws,
                            int generation, int run) {
    for (int particle = 0; particle < swarm.pop; ++particle) {
        const Tile alone{generation, run, particle, 1};
        offer_to_gbest(swarm, generation, run, advance_tile<false>(swarm, rule, draws, alone));
    }
}

template <bool SEQUENTIAL> static void advance_runs(const Swarm& swarm) {
    const Rule rule(swarm.parameters);
    const TileDraws draws(swarm);
    for (u32 run = blockIdx.x; run < u32(swarm.runs); run += gridDim.x) {
        for (int generation = swarm.generation; generation <= swarm.last_generation; ++generation) {
            if (generation == 0) advance_together<true>(swarm, rule, draws, generation, run);
            else if (SEQUENTIAL) advance_in_turn(swarm, rule, draws, generation, run);
            else advance_together<false>(swarm, rule, draws, generation, run);
            record_history(swarm, generation, run, swarm.gbest_score[run]);
        }
    }
}

KERNEL(MAX_BLOCK) void run_flat(const Swarm swarm) { advance_runs<false>(swarm); }

KERNEL(MAX_BLOCK) void run_sequential(const Swarm swarm) { advance_runs<true>(swarm); }
