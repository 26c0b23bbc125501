// The fused engine's form for a CPU: vectorised tiles, and many generations in a call.
//
// With a block for each run, the launcher's threads share the runs. With one block, the runs go
// one after another and the threads share each generation's tiles.
// run_sequential is the paper's CPU-SSO (Algorithm 1): gBest changes after each particle.
#include "../../evolution/selection.cuh"
#include "../tile_bests.h"
#include "../tile_score.h"

// Moves and scores a tile and updates its pBests. Returns the best of those that improved.
template <bool START>
COMPILED_ONCE static Candidate advance_tile(const Swarm& swarm, const Rule rule,
                                            const TileDraws& draws, const Tile tile) {
    Score scores[TILE_ROWS];
    move_tile<START>(swarm, rule, draws, tile);
    score_tile(swarm, tile, scores);
    return update_pbests(swarm, tile, scores);
}

template <bool START>
static void advance_together(const Swarm& swarm, const Rule& rule, const TileDraws& draws,
                             int generation, int run) {
    const Candidate best = best_of_tiles(swarm, generation, run, [&](const Tile& tile) {
        return advance_tile<START>(swarm, rule, draws, tile);
    });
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
    const Rule rule = make_rule(swarm);
    const TileDraws draws(swarm);
    for (u32 run = blockIdx.x; run < u32(swarm.runs); run += gridDim.x) {
        for (int generation = swarm.generation; generation <= swarm.last_generation; ++generation) {
            if (!goes_on(swarm, generation, run)) break;
            if (generation > 0) prepare_selection(swarm, generation, run);
            if (generation == 0) advance_together<true>(swarm, rule, draws, generation, run);
            else if (SEQUENTIAL) advance_in_turn(swarm, rule, draws, generation, run);
            else advance_together<false>(swarm, rule, draws, generation, run);
            record_history(swarm, generation, run, swarm.gbest_score[run]);
        }
    }
}

KERNEL(MAX_BLOCK) void run_flat(const Swarm swarm) { advance_runs<false>(swarm); }

KERNEL(MAX_BLOCK) void run_sequential(const Swarm swarm) { advance_runs<true>(swarm); }
