// A register tile is the SLOTS particles that one team holds in registers for many generations.
//
// SLOTS is 1 unless rows are so short that one particle would leave most registers idle.
#pragma once

#include "gbest.cuh"
#include "registers.cuh"

namespace cuda_sso {

// A list, because an array's members cannot be constructed in a loop.
template <int K> struct TileFrom {
    RegisterParticle held;
    TileFrom<K + 1> rest;

    template <class SlotOf>
    DEVICE TileFrom(const Swarm& swarm, const Rule& rule, SlotOf slot_of)
        : held(swarm, rule, slot_of((K * blockDim.x + threadIdx.x) / LANES)),
          rest(swarm, rule, slot_of) {
        if (PREPARED_ENTRIES)
            held.prepared.prepare(CounterDraws(swarm, 0, held.slot.run, held.slot.particle), K);
    }

    template <class Visit> DEVICE void each(Visit visit) { visit(held, K), rest.each(visit); }
};

template <> struct TileFrom<SLOTS> {
    template <class SlotOf> DEVICE TileFrom(const Swarm&, const Rule&, SlotOf) {}
    template <class Visit> DEVICE void each(Visit) {}
};

// slot_of(n) is the slot of the block's nth particle.
struct RegisterTile : TileFrom<0> {
    template <class SlotOf>
    DEVICE RegisterTile(const Swarm& swarm, const Rule& rule, SlotOf slot_of)
        : TileFrom<0>(swarm, rule, slot_of) {}

    DEVICE Improvement start() {
        each([](RegisterParticle& held, int) { held.start(); });
        return first_improvement(0, [](const RegisterParticle& held) { return held.slot.active; });
    }

    DEVICE void load(int generation) {
        each([=](RegisterParticle& held, int) { held.load(generation); });
    }

    // One generation, with words_of(held) as its draws. Improvements soon become rare, so a warp
    // usually skips the update of pBest as one. Returns whether any particle of the warp improved.
    template <class WordsOf>
    DEVICE bool advance(int generation, const LaneRow& gbest, WordsOf words_of) {
        Score scores[SLOTS];
        bool improved = false;
        each([&](RegisterParticle& held, int k) {
            scores[k] = held.move<false>(generation, words_of(held), gbest);
            improved |= held.improves(scores[k]);
        });
        if (!__any_sync(WHOLE_WARP, improved)) return false;
        each([&](RegisterParticle& held, int k) {
            if (held.improves(scores[k])) held.keep_as_pbest(scores[k]);
        });
        return true;
    }

    DEVICE bool advance(int generation, const LaneRow& gbest) {
        return advance(generation, gbest,
                       [=](const RegisterParticle& held) { return held.draw<false>(generation); });
    }

    DEVICE bool beats(Score gbest_score) {
        bool any = false;
        each([&](const RegisterParticle& held, int) { any |= held.beats(gbest_score); });
        return any;
    }

    DEVICE Improvement improvement(int generation, Score gbest_score) {
        const auto counts = [=](const RegisterParticle& held) { return held.beats(gbest_score); };
        return first_improvement(generation, counts);
    }

    // If this tile has the particle, calls visit(i, values) for this lane's part of its pBest.
    template <class Visit> DEVICE void share(int particle, Visit visit) {
        each([&](const RegisterParticle& held, int) {
            if (held.slot.particle == particle) held.each_pbest4(visit);
        });
    }

    // Peers read pBest from global memory, where generations write two copies in turn.
    DEVICE void show_peers(int generation) {
        if (!TWO_PBESTS) return;
        each([=](RegisterParticle& held, int) {
            if (held.stale_copies > 0) held.store_pbest(generation), --held.stale_copies;
        });
    }

    DEVICE void store(int generation) {
        each([=](const RegisterParticle& held, int) {
            held.store_move();
            if (!TWO_PBESTS) held.store_pbest(generation);  // otherwise show_peers has done that
        });
    }

  private:
    // Particles come in rising order, so the first of equals stays.
    template <class Counts> DEVICE Improvement first_improvement(int generation, Counts counts) {
        Improvement first = no_improvement();
        each([&](const RegisterParticle& held, int) {
            if (counts(held) && (!first || better(held.best_score, first.best.score)))
                first = Improvement{generation, held.candidate()};
        });
        return first;
    }
};

}  // namespace cuda_sso
