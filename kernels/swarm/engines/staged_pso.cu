// A mapping's operations on a GPU, for PSO: the staged engine with step_particles cut in two.
//
// A warp works on each particle.
#include "pso_halves.cuh"
#include "staged.cu"

namespace cuda_sso {

KERNEL(MAX_BLOCK) void update_velocity(const Swarm swarm) {
    const ParticleSlot slot = moving_slot(swarm);
    if (slot.active) move_particle<false, VelocityStep>(swarm, slot, draws_of(swarm, slot));
}

KERNEL(MAX_BLOCK) void update_position(const Swarm swarm) {
    const ParticleSlot slot = moving_slot(swarm);
    if (slot.active) move_particle<false, PositionStep>(swarm, slot, draws_of(swarm, slot));
}

}  // namespace cuda_sso
