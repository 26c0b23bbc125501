// The few particles that are left over when a swarm does not fill its last warp, as 4 of 100 are.
//
// A warp of their own would take as long as a full one. Instead each is spread over many of the
// block's threads, which move four of its variables beside their own particles. The sum has the
// same bits for any number of lanes.
// Limits: an objective of terms with no constraints, and a rule with no peers or memory.
#pragma once

#include "gbest.cuh"

namespace cuda_sso {

#if CUDA_SSO_REMAINDER_LANES

class Remainder {
    static constexpr int WIDTH = CUDA_SSO_REMAINDER_LANES;
    static_assert(!GATHERED && !TWO_PBESTS && !REMEMBERS);

    const Swarm& swarm;
    const Rule& rule;
    const ParticleSlot slot;
    const int i = threadIdx.x % WIDTH * 4;
    Slice slice{};
    Score best_score{};

  public:
    DEVICE Remainder(const Swarm& swarm, const Rule& rule, int run)
        : swarm(swarm), rule(rule),
          slot(particle_slot(swarm, run, SLOTS * blockDim.x / LANES + threadIdx.x / WIDTH)) {}

    DEVICE Improvement start() {
        best_score = move<true>(0, Real4{}), slice.pbest = slice.x;
        return slot.active ? Improvement{0, {best_score, slot.particle}} : no_improvement();
    }

    DEVICE void load(int generation) {
        slice = load_slice(swarm, generation + 1, slot, i);
        best_score = pbest_score(swarm, generation, slot.run, slot.particle);
    }

    DEVICE void advance(int generation, const SharedGbest& gbest) {
        const Score score = move<false>(generation, read4(swarm, gbest.row, i));
        if (replaces_pbest(score, best_score)) best_score = score, slice.pbest = slice.x;
    }

    DEVICE Improvement improvement(int generation, Score gbest_score) const {
        const bool beats = slot.active && better(best_score, gbest_score);
        return beats ? Improvement{generation, {best_score, slot.particle}} : no_improvement();
    }

    template <class Visit> DEVICE void share(int particle, Visit visit) const {
        if (slot.particle == particle && owns(swarm, slot, i)) visit(i, slice.pbest);
    }

    DEVICE void store(int generation) const {
        if (!owns(swarm, slot, i)) return;
        store_move(swarm, slot, i, slice);
        store4(pbest_row(swarm, generation, slot.run, slot.particle) + i, slice.pbest);
        if (i == 0) pbest_score(swarm, generation, slot.run, slot.particle) = best_score;
    }

  private:
    template <bool START> DEVICE Score move(int generation, const Real4& gbest) {
        const CounterDraws draws(swarm, generation, slot.run, slot.particle);
        const Particle particle = describe_particle(swarm, generation, slot.run, slot.particle,
                                                    draw_particle(draws), ParticleMemory{});
        move_slice<START>(swarm, rule, particle, slot.run, draw_slice<START>(draws, i), i, gbest,
                          slice);

        const Real4 point = four_as_seen(swarm, i, slice.x);
        real x[4 + REACH];
        UNROLL for (int j = 0; j < 4; ++j) x[j] = point.value[j];
        UNROLL for (int j = 0; j < REACH; ++j)
            x[4 + j] = __shfl_sync(WHOLE_WARP, x[j], (i / 4 + 1) % WIDTH, WIDTH);
        Term terms[4];
        UNROLL for (int j = 0; j < 4; ++j)
            terms[j] = term_at(x + j, i + j, dim_of(swarm), swarm.args);
        return score_of(finish_value(swarm, join_in_warp<Term, WIDTH>(terms)), 0);
    }
};

#else

struct Remainder {
    DEVICE Remainder(const Swarm&, const Rule&, int) {}
    DEVICE Improvement start() { return no_improvement(); }
    DEVICE void load(int) {}
    DEVICE void advance(int, const SharedGbest&) {}
    DEVICE Improvement improvement(int, Score) const { return no_improvement(); }
    template <class Visit> DEVICE void share(int, Visit) const {}
    DEVICE void store(int) const {}
};

#endif

}  // namespace cuda_sso
