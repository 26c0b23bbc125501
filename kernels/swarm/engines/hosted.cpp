// The hosted form on a CPU: vectorised tiles, with a pause in each generation for Python to score.
//
// It keeps hosted.cu's order of steps, with a block for each run. Where it can, one call does all
// from a generation's scores to the next one's points, because a call costs as much as a small
// swarm. The naive model's host uses the same steps, and a card scores.
#include "../../evolution/selection.cuh"
#include "../tile_bests.h"
#include "../tile_kernels.h"

static void accept(const Swarm& swarm, int generation, int run) {
    const Score* scores = swarm.score + particle_number(swarm, run, 0);
    const Candidate best = update_pbests(swarm, Tile{generation, run, 0, swarm.pop}, scores);
    offer_to_gbest(swarm, generation, run, best);
    record_history(swarm, generation, run, swarm.gbest_score[run]);
}

static void move_all(const Swarm& swarm, int run) {
    if (swarm.generation == 0) return move_run<true>(swarm, make_rule(swarm), run);
    prepare_selection(swarm, swarm.generation, run);
    move_run<false>(swarm, make_rule(swarm), run);
}

KERNEL(MAX_BLOCK) void take_turn(const Swarm swarm) {
    const int run = blockIdx.x, told = swarm.generation - 1;
    if (told >= 0 && !goes_on(swarm, told, run)) return;
    if (told >= 0) accept(swarm, told, run);
    move_all(swarm, run);
}

// The two halves of a turn, for swarms that meet in between.
KERNEL(MAX_BLOCK) void accept_scores(const Swarm swarm) {
    if (goes_on(swarm, swarm.generation, blockIdx.x)) accept(swarm, swarm.generation, blockIdx.x);
}

KERNEL(MAX_BLOCK) void propose(const Swarm swarm) {
    if (moves_on(swarm, blockIdx.x)) move_all(swarm, blockIdx.x);
}
