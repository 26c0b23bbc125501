// A hand: the SEATS particles that one team holds in registers for many generations.
//
// SEATS is 1 unless rows are so short that one particle would leave most registers idle.
#pragma once

#include "held.cuh"
#include "news.cuh"

// A list, because an array's members cannot be constructed in a loop.
template <int K> struct HeldFrom {
    Held held;
    HeldFrom<K + 1> rest;

    template <class SeatOf>
    DEVICE HeldFrom(const Swarm& swarm, const Rule& rule, SeatOf seat_of)
        : held(swarm, rule, seat_of((K * blockDim.x + threadIdx.x) / LANES)),
          rest(swarm, rule, seat_of) {}

    template <class Visit> DEVICE void each(Visit visit) { visit(held, K), rest.each(visit); }
};

template <> struct HeldFrom<SEATS> {
    template <class SeatOf> DEVICE HeldFrom(const Swarm&, const Rule&, SeatOf) {}
    template <class Visit> DEVICE void each(Visit) {}
};

// seat_of(n) is the seat of the block's nth particle.
struct Hand : HeldFrom<0> {
    template <class SeatOf>
    DEVICE Hand(const Swarm& swarm, const Rule& rule, SeatOf seat_of)
        : HeldFrom<0>(swarm, rule, seat_of) {}

    DEVICE News start() {
        each([](Held& held, int) { held.start(); });
        return first_news(0, [](const Held& held) { return held.seat.taken; });
    }

    DEVICE void load(int generation) {
        each([=](Held& held, int) { held.load(generation); });
    }

    // One generation, with words_of(held) as its draws. Improvements soon become rare, so a warp
    // usually skips the update of pBest as one. Returns whether any particle of the warp improved.
    template <class WordsOf>
    DEVICE bool advance(int generation, const LaneRow& gbest, WordsOf words_of) {
        Score scores[SEATS];
        bool improved = false;
        each([&](Held& held, int k) {
            scores[k] = held.move<false>(generation, words_of(held), gbest);
            improved |= held.improves(scores[k]);
        });
        if (!__any_sync(WHOLE_WARP, improved)) return false;
        each([&](Held& held, int k) {
            if (held.improves(scores[k])) held.keep_as_pbest(scores[k]);
        });
        return true;
    }

    DEVICE bool advance(int generation, const LaneRow& gbest) {
        return advance(generation, gbest,
                       [=](const Held& held) { return held.draw<false>(generation); });
    }

    DEVICE bool beats(Score gbest_score) {
        bool any = false;
        each([&](const Held& held, int) { any |= held.beats(gbest_score); });
        return any;
    }

    DEVICE News news(int generation, Score gbest_score) {
        return first_news(generation, [=](const Held& held) { return held.beats(gbest_score); });
    }

    // If this hand has the particle, calls visit(i, quad) for this lane's part of its pBest.
    template <class Visit> DEVICE void share(int particle, Visit visit) {
        each([&](const Held& held, int) {
            if (held.seat.particle == particle) held.each_pbest_quad(visit);
        });
    }

    // Peers read pBest from global memory.
    DEVICE void show_peers(int generation) {
        if (TWO_PBESTS) each([=](const Held& held, int) { held.store_pbest(generation); });
    }

    DEVICE void store(int generation) {
        each([=](const Held& held, int) {
            held.store_move();
            if (!TWO_PBESTS) held.store_pbest(generation);  // otherwise show_peers has done that
        });
    }

  private:
    // Particles come in rising order, so the first of equals stays.
    template <class Counts> DEVICE News first_news(int generation, Counts counts) {
        News first = no_news();
        each([&](const Held& held, int) {
            if (counts(held) && (!first || better(held.best_score, first.best.score)))
                first = News{generation, held.candidate()};
        });
        return first;
    }
};
