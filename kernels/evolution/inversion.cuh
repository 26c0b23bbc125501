// The GA's mutation of a permutation as an operation of its own, in place on a child's x.
//
// The lane that has the lower gene of a pair moves both, so no lane waits for another.
#pragma once

#include "../swarm/steps.cuh"

namespace cuda_sso {

DEVICE void invert_genes(const Swarm& swarm, const Rule& rule, int run, int index, int lane) {
    const int generation = swarm.generation;
    const CounterDraws draw(swarm, generation, run, index);
    const Particle child = describe_particle(swarm, generation, run, index, draw_particle(draw));
    real* const x = x_row(swarm, run, index);
    const auto place = [&](int i, real gene) {
        Variable v{i, gene, SLICED ? pbest_row(swarm, generation - 1, run, index)[i] : 0,
                   SLICED ? gbest_row(swarm, run)[i] : 0};
        set_bounds(swarm, v);
        x[i] = within_bounds(v, SLICED ? within_slice(child, v, gene) : gene);
    };
    for (int i = lane; i < swarm.dim; i += LANES) {
        const int other = rule.source(child, i);
        if (other < i) continue;
        const real mine = x[i], theirs = x[other];
        place(i, theirs);
        place(other, mine);
    }
}

}  // namespace cuda_sso
