// A mapping's operations on a GPU, for PSO: the staged engine with step_particles cut in two.
//
// A warp works on each particle.
#include "../engines/staged.cu"
#include "flight.cuh"

KERNEL(MAX_BLOCK) void update_velocity(const Swarm swarm) {
    move_particle<false, Accelerating>(swarm);
}

KERNEL(MAX_BLOCK) void update_position(const Swarm swarm) { move_particle<false, Flying>(swarm); }
