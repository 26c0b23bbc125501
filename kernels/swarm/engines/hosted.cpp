// The hosted form on a CPU: vectorised tiles, with a pause in each generation for Python to score.
//
// It keeps hosted.cu's order of steps, with a block for each run. One call does all from a
// generation's scores to the next one's points, because a call costs as much as a small swarm.
#include "../tile_bests.h"
#include "../tile_score.h"

template <class Visit>
DEVICE void each_tile(const Swarm& swarm, int generation, int run, Visit visit) {
    for (int first = 0; first < swarm.pop; first += TILE_ROWS)
        visit(Tile{generation, run, first, smaller(TILE_ROWS, swarm.pop - first)});
}

static void accept_scores(const Swarm& swarm, int generation, int run) {
    const Score* scores = swarm.score + particle_number(swarm, run, 0);
    const Candidate best = update_pbests(swarm, Tile{generation, run, 0, swarm.pop}, scores);
    offer_to_gbest(swarm, generation, run, best);
    record_history(swarm, generation, run, swarm.gbest_score[run]);
}

template <bool START>
COMPILED_ONCE static void propose(const Swarm& swarm, const Rule rule, int run) {
    const TileDraws draws(swarm);
    each_tile(swarm, swarm.generation, run,
              [&](const Tile& tile) { move_tile<START>(swarm, rule, draws, tile); });
}

KERNEL(MAX_BLOCK) void take_turn(const Swarm swarm) {
    const int run = blockIdx.x, told = swarm.generation - 1;
    if (told < 0) return propose<true>(swarm, make_rule(swarm), run);
    if (!goes_on(swarm, told, run)) return;
    accept_scores(swarm, told, run);
    propose<false>(swarm, make_rule(swarm), run);
}

KERNEL(MAX_BLOCK) void show_points(const Swarm swarm) {
    for (int particle = 0; particle < swarm.pop; ++particle) {
        const u32 n = particle_number(swarm, blockIdx.x, particle);
        INDEPENDENT for (int i = 0; i < swarm.dim; ++i) show_variable(swarm, n, i);
    }
}

KERNEL(MAX_BLOCK) void evaluate_particles(const Swarm swarm) {
    each_tile(swarm, swarm.generation, blockIdx.x, [&](const Tile& tile) {
        score_tile(swarm, tile, swarm.score + particle_number(swarm, tile.run, tile.first));
    });
}
