// A mapping's operations on a CPU, for the GA. The GPU's are in evolution/operators.cu.
#include "../../../evolution/inversion.cuh"
#include "phases.cpp"

namespace cuda_sso {

// Two for each child of the run.
DEVICE int* parents_in(const Swarm& swarm, int run) {
    return swarm.parents + 2 * size_t(particle_number(swarm, run, 0));
}

struct Crossing : Rule {
    static constexpr int VARIABLE_WORDS = ONE_POINT || INVERSION ? 0 : 1;
    static constexpr bool REORDERS = false, STAYS_IN_BOUNDS = true;

    const int* parents;

    DEVICE int peer(const Particle& p, int k) const { return parents[2 * size_t(p.index) + k]; }
    DEVICE real move(const Particle& p, Variable& v) const { return crossed(p, v, v.index); }
};

struct Mutating : Rule {
    static constexpr int VARIABLE_WORDS = ONE_GENE ? 0 : 1;
    static constexpr int PEERS = 0;

    DEVICE real move(const Particle& p, Variable& v) const { return mutated(p, v, v.x); }
};

template <class Visit> DEVICE void each_child(const Swarm& swarm, int run, Visit visit) {
    each_tile(swarm, swarm.generation, run, [&](const Tile& tile) {
        for (int row = 0; row < tile.rows; ++row) visit(tile.first + row);
        return nobody();
    });
}

KERNEL(MAX_BLOCK) void select_parents(const Swarm swarm) {
    const Rule rule = make_rule(swarm);
    const int generation = swarm.generation;
    each_moving_run(swarm, [&](int run) {
        prepare_selection(swarm, generation, run);
        int* const parents = parents_in(swarm, run);
        each_child(swarm, run, [&](int index) {
            const Words words = draw_particle(CounterDraws(swarm, generation, run, index));
            const Particle child = describe_particle(swarm, generation, run, index, words);
            UNROLL for (int k = 0; k < 2; ++k) parents[2 * size_t(index) + k] = rule.peer(child, k);
        });
    });
}

KERNEL(MAX_BLOCK) void cross_over(const Swarm swarm) {
    each_moving_run(swarm, [&](int run) {
        run_phase<MOVE_PHASE>(swarm, Crossing{make_rule(swarm), parents_in(swarm, run)}, run);
    });
}

KERNEL(MAX_BLOCK) void mutate(const Swarm swarm) {
    const Mutating rule{make_rule(swarm)};
    each_moving_run(swarm, [&](int run) {
        if constexpr (INVERSION)
            each_child(swarm, run, [&](int index) { invert_genes(swarm, rule, run, index, 0); });
        else run_phase<MOVE_PHASE>(swarm, rule, run);
    });
}

}  // namespace cuda_sso
