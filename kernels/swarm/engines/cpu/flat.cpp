// The fused engine's form for a CPU: vectorised tiles, and many generations in a call.
//
// run_sequential is the paper's CPU-SSO (Algorithm 1), in which gBest changes after each particle.
#include "driver.h"

namespace cuda_sso {

constexpr int FIRST_GENERATION = START_PHASE | SCORE_PHASE | ACCEPT_PHASE;
constexpr int LATER_GENERATION = MOVE_PHASE | SCORE_PHASE | ACCEPT_PHASE;

static void advance_in_turn(const Swarm& swarm, const Rule& rule, const TileDraws& draws,
                            int generation, int run) {
    for (int particle = 0; particle < swarm.pop; ++particle) {
        const Tile alone{generation, run, particle, 1};
        const Candidate best = advance_tile<LATER_GENERATION>(swarm, rule, draws, alone);
        offer_to_gbest(swarm, generation, run, best);
    }
    record_history(swarm, generation, run, swarm.gbest_score[run]);
}

template <bool SEQUENTIAL> static void advance_runs(const Swarm& swarm) {
    const Rule rule = make_rule(swarm);
    const TileDraws draws(swarm);
    each_run(swarm, [&](int run) {
        if (!goes_on(swarm, swarm.generation, run)) return;
        int generation = swarm.generation;
        for (;; ++generation) {
            if (generation > 0) prepare_selection(swarm, generation, run);
            if (generation == 0) advance_run<FIRST_GENERATION>(swarm, rule, draws, 0, run);
            else if (SEQUENTIAL) advance_in_turn(swarm, rule, draws, generation, run);
            else advance_run<LATER_GENERATION>(swarm, rule, draws, generation, run);
            if (generation >= last_in_launch(swarm, swarm.gbest_score[run], swarm.improved_at[run]))
                break;
        }
        finish_generations(swarm, run, generation, swarm.gbest_score[run]);
    });
}

KERNEL(MAX_BLOCK) void run_flat(const Swarm swarm) { advance_runs<false>(swarm); }

KERNEL(MAX_BLOCK) void run_sequential(const Swarm swarm) { advance_runs<true>(swarm); }

}  // namespace cuda_sso
