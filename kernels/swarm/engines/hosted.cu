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

// A warp for each particle.
KERNEL(MAX_BLOCK) void propose(const Swarm swarm) {
    const Seat seat = seat_number(swarm, global_thread() / LANES);
    const int generation = swarm.generation;
    if (!seat.taken || !moves_on(swarm, seat.run)) return;
    const Rule rule = make_rule(swarm);
    const CounterDraws draw(swarm, generation, seat.run, seat.particle);
    const Particle particle =
        describe_particle(swarm, generation, seat.run, seat.particle, draw_particle(draw));
    for (int i = lane_offset(0); i < swarm.stride; i += CHUNK) {
        if (generation == 0) move_in_memory<true>(swarm, rule, particle, seat, draw, i);
        else move_in_memory<false>(swarm, rule, particle, seat, draw, i);
    }
}

// A warp for each particle: x as the user sees it, in rows without padding.
KERNEL(MAX_BLOCK) void show_points(const Swarm swarm) {
    const Seat seat = seat_number(swarm, global_thread() / LANES);
    for (int i = lane(); seat.taken && i < swarm.dim; i += LANES)
        show_variable(swarm, particle_number(swarm, seat.run, seat.particle), i);
}
