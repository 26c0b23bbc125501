// A mapping's operations on a CPU, for a rule whose move is one step, as SSO's is.
#include "common.h"

KERNEL(MAX_BLOCK) void step_particles(const Swarm swarm) {
    each_moving_run(swarm, [&](int run) {
        prepare_selection(swarm, swarm.generation, run);
        move_run<false>(swarm, make_rule(swarm), run);
    });
}
