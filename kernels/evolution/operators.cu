// The staged engine for the GA: a kernel for each operator, in place of step_particles.
//
//     sort_ranks and sum_wheel if the rule reads them, select_parents, cross_over, mutate,
//     evaluate_particles, update_pbest (the children replace their parents), update_gbest
#include "../swarm/engines/staged.cu"
#include "inversion.cuh"

DEVICE int* parents_of(const Swarm& swarm, const Seat& seat) {
    return swarm.parents + 2 * size_t(particle_number(swarm, seat.run, seat.particle));
}

// Sets each gene of this warp's child to change(rule, child, gene), which reads so many PARENTS.
template <int PARENTS, class Change> DEVICE void change_genes(const Swarm& swarm, Change change) {
    const Seat seat = my_moving_seat(swarm);
    if (!seat.taken) return;
    const int last = swarm.generation - 1, run = seat.run;
    const Rule rule = make_rule(swarm);
    const StateDraws draw{*rng_state(swarm, run, seat.particle), swarm.generation};
    const Particle child =
        describe_particle(swarm, swarm.generation, run, seat.particle, draw_particle(draw));
    real* const x = x_row(swarm, run, seat.particle);

    for (int i = lane_offset(0); i < swarm.stride; i += CHUNK) {
        const SliceWords words = draw_slice<false>(draw, i);
        const Real4 pbest = load4(pbest_row(swarm, last, run, seat.particle) + i);
        const Real4 gbest = load4(gbest_row(swarm, run) + i);
        const QuadBounds bounds(swarm, i);
        Real4 genes = load4(x + i), parents[2];
        UNROLL for (int k = 0; k < PARENTS; ++k)
            parents[k] = load4(pbest_row(swarm, last, run, parents_of(swarm, seat)[k]) + i);
        UNROLL for (int j = 0; j < 4; ++j) {
            Variable v{i + j, genes.value[j], pbest.value[j], gbest.value[j]};
            bounds.give_to(swarm, v, j);
            v.word[0] = words.rule[0].word[j];
            UNROLL for (int k = 0; k < PARENTS; ++k) v.peer[k] = parents[k].value[j];
            genes.value[j] = change(rule, child, v);
        }
        store4(x + i, genes);
    }
}

// A thread for each child.
KERNEL(MAX_BLOCK) void select_parents(const Swarm swarm) {
    const Seat seat = seat_number(swarm, global_thread());
    if (!seat.taken || !moves_on(swarm, seat.run)) return;
    const StateDraws draw{*rng_state(swarm, seat.run, seat.particle), swarm.generation};
    const Particle child =
        describe_particle(swarm, swarm.generation, seat.run, seat.particle, draw_particle(draw));
    UNROLL for (int k = 0; k < 2; ++k) parents_of(swarm, seat)[k] = make_rule(swarm).peer(child, k);
}

// A warp for each child: x takes its parents' genes.
KERNEL(MAX_BLOCK) void cross_over(const Swarm swarm) {
    change_genes<2>(swarm, [](const Rule& rule, const Particle& child, const Variable& v) {
        return rule.crossed(child, v, v.index);
    });
}

// A warp for each child: x changes in place.
KERNEL(MAX_BLOCK) void mutate(const Swarm swarm) {
    if constexpr (INVERSION) {
        const Seat seat = my_moving_seat(swarm);
        if (seat.taken) invert_genes(swarm, make_rule(swarm), seat.run, seat.particle, lane());
        return;
    }
    change_genes<0>(swarm, [](const Rule& rule, const Particle& child, const Variable& v) {
        const real gene = rule.mutated(child, v, v.x);
        return within_bounds(v, SLICED ? within_slice(child, v, gene) : gene);
    });
}
