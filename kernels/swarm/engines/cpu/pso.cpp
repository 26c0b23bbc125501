// A mapping's operations on a CPU, for PSO.
#include "../pso_halves.cuh"
#include "phases.cpp"

namespace cuda_sso {

KERNEL(MAX_BLOCK) void update_velocity(const Swarm swarm) {
    const VelocityStep rule{make_rule(swarm)};
    each_moving_run(swarm, [&](int run) { run_phase<MOVE_PHASE>(swarm, rule, run); });
}

KERNEL(MAX_BLOCK) void update_position(const Swarm swarm) {
    const PositionStep rule{make_rule(swarm)};
    each_moving_run(swarm, [&](int run) { run_phase<MOVE_PHASE>(swarm, rule, run); });
}

}  // namespace cuda_sso
