// A mapping's operations on a CPU, for PSO.
#include "common.h"
#include "flight.cuh"

KERNEL(MAX_BLOCK) void update_velocity(const Swarm swarm) {
    const Accelerating rule{make_rule(swarm)};
    each_moving_run(swarm, [&](int run) { move_run<false>(swarm, rule, run); });
}

KERNEL(MAX_BLOCK) void update_position(const Swarm swarm) {
    const Flying rule{make_rule(swarm)};
    each_moving_run(swarm, [&](int run) { move_run<false>(swarm, rule, run); });
}
