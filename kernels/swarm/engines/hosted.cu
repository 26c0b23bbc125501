// The hosted form on a GPU: the staged engine, with a pause in each generation for Python to score.
//
//     propose, show_points, evaluate_particles if the objective is compiled;
//     Python writes `score`; update_pbest, update_gbest
//
// A generation's updates are followed at once by the next one's `propose`, so whenever Python runs,
// x holds points that have no score yet. That holds for a run that has just stopped too, so that it
// could be resumed.
#ifndef WITHOUT_CURAND
#define WITHOUT_CURAND  // it needs no states, and so compiles sooner
#endif
#include "staged.cu"

namespace cuda_sso {

// A warp for each particle.
KERNEL(MAX_BLOCK) void propose(const Swarm swarm) {
    const ParticleSlot slot = moving_slot(swarm);
    if (!slot.active) return;
    const CounterDraws draw(swarm, swarm.generation, slot.run, slot.particle);
    if (swarm.generation == 0) move_particle<true>(swarm, slot, draw);
    else move_particle<false>(swarm, slot, draw);
}

// A warp for each particle: x as the user sees it, in rows without padding.
KERNEL(MAX_BLOCK) void show_points(const Swarm swarm) {
    const ParticleSlot slot = nth_slot(swarm, global_thread() / LANES);
    for (int i = lane(); slot.active && i < swarm.dim; i += LANES)
        show_variable(swarm, swarm.points, particle_number(swarm, slot.run, slot.particle), i);
}

}  // namespace cuda_sso
