// A generation on a CPU with a kernel for each phase, so that others can take some of them.
//
// In the hosted form Python scores the points, under the naive model a GPU does, and a mapping
// gives each operation to one thread, all cores or the GPU.
#include "driver.h"

namespace cuda_sso {

template <int PHASE, class R> static void run_phase(const Swarm& swarm, const R& rule, int run) {
    advance_run<PHASE>(swarm, rule, TileDraws(swarm), swarm.generation, run);
}

template <class Visit> DEVICE void each_moving_run(const Swarm& swarm, Visit visit) {
    each_run(swarm, [&](int run) {
        if (moves_on(swarm, run)) visit(run);
    });
}

KERNEL(MAX_BLOCK) void start_particles(const Swarm swarm) {
    each_run(swarm, [&](int run) { run_phase<START_PHASE>(swarm, make_rule(swarm), run); });
}

// Generation 0 is the start.
KERNEL(MAX_BLOCK) void step_particles(const Swarm swarm) {
    if (swarm.generation == 0) return start_particles(swarm);
    each_moving_run(swarm, [&](int run) {
        prepare_selection(swarm, swarm.generation, run);
        run_phase<MOVE_PHASE>(swarm, make_rule(swarm), run);
    });
}

// x as the user sees it, in rows without padding.
KERNEL(MAX_BLOCK) void show_points(const Swarm swarm) {
    each_run(swarm, [&](int run) {
        for (int particle = 0; particle < swarm.pop; ++particle) {
            const u32 n = particle_number(swarm, run, particle);
            INDEPENDENT for (int i = 0; i < swarm.dim; ++i) show_variable(swarm, swarm.points, n, i);
        }
    });
}

KERNEL(MAX_BLOCK) void evaluate_particles(const Swarm swarm) {
    each_run(swarm, [&](int run) {
        if (goes_on(swarm, swarm.generation, run))
            run_phase<SCORE_PHASE>(swarm, RuleDefaults{}, run);
    });
}

// Updates pBest and gBest from `score`.
KERNEL(MAX_BLOCK) void accept_scores(const Swarm swarm) {
    each_run(swarm, [&](int run) {
        if (!goes_on(swarm, swarm.generation, run)) return;
        run_phase<ACCEPT_PHASE>(swarm, RuleDefaults{}, run);
        finish_generations(swarm, run, swarm.generation, swarm.gbest_score[run]);
    });
}

// From one generation's scores to the next one's points, in one call, which is costly.
KERNEL(MAX_BLOCK) void accept_and_propose(const Swarm swarm) {
    Swarm before = swarm;
    if (--before.generation >= 0) accept_scores(before);
    step_particles(swarm);
}

}  // namespace cuda_sso
