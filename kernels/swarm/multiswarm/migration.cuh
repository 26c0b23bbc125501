// Migration between islands, after swarm.last_generation. A block works on one island.
//
// An island offers copies of `emigrants` of its pBests. Of all that its neighbours offer, it takes
// in as many, the best first. Each replaces a pBest and its x; a velocity stays.
#pragma once

#include "../random.cuh"
#include "outbox.cuh"

namespace cuda_sso {

constexpr int MOST_EMIGRANTS = 1024;

// By all threads of a block.
DEVICE void copy_row(const Swarm& swarm, const real* from, real* to) {
    for (int i = threadIdx.x; i < swarm.stride; i += blockDim.x) to[i] = from[i];
}

// As in best_of, a tie goes to the lower index, and nobody is never chosen.
DEVICE Candidate worst_of(Candidate a, Candidate b) {
    if (larger(a.particle, b.particle) == nobody().particle) return a.particle < b.particle ? a : b;
    return wins(Candidate{a.score, b.particle}, Candidate{b.score, a.particle}) ? b : a;
}

// Calls visit(k, number) for the `wanted` of `count` scores that CHOOSE prefers, in that order.
template <Choice CHOOSE, class ScoreOf, class Visit>
DEVICE void each_in_order(int wanted, int count, ScoreOf score_of, Visit visit) {
    Candidate last{};
    for (int k = 0; k < wanted; ++k) {
        Candidate mine = nobody();
        for (int number = threadIdx.x; number < count; number += blockDim.x) {
            const Candidate next{score_of(number), number};
            if (k == 0 || CHOOSE(last, next).particle != number) mine = CHOOSE(mine, next);
        }
        last = best_in_block<CHOOSE>(mine);
        if (last.particle < count) visit(k, last.particle);  // unlocked scores may have changed
    }
}

// By score, or else evenly spaced from a random start, which gives each the same chance.
template <Choice CHOOSE, class Visit>
DEVICE void choose_individuals(const Swarm& swarm, int run, bool at_random, int word, Visit visit) {
    const int generation = swarm.last_generation;
    if (!at_random) {
        const Score* scores = &pbest_score(swarm, generation, run, 0);
        const auto score_of = [=](int particle) { return scores[particle]; };
        return each_in_order<CHOOSE>(swarm.emigrants, swarm.pop, score_of, visit);
    }
    const Words words = CounterDraws(swarm, generation, run, 0)(MIGRATION_STREAM);
    const int start = below(words.word[word], swarm.pop);
    for (int k = 0; k < swarm.emigrants; ++k)
        visit(k, int((start + u64(k) * swarm.pop / swarm.emigrants) % swarm.pop));
}

// On a torus: left, right, up and down, without repeats. A ring is one row with only the first.
DEVICE int nth_neighbour(const Swarm& swarm, int island, int n) {
    const int count = swarm.swarms, columns = swarm.torus_columns;
    if (columns == 0) return (island + 1 + n) % count;
    const int in_row = smaller(columns - 1, 2), column = island % columns;
    if (n < in_row) return island - column + (column + (n == 0 ? columns - 1 : 1)) % columns;
    return (island + (n == in_row ? count - columns : columns)) % count;
}

DEVICE void send_from(const Swarm& swarm, int run) {
    const Outbox outbox{swarm, swarm_number(swarm, run)};
    const auto send = [&](int k, int particle) {
        copy_row(swarm, pbest_row(swarm, swarm.last_generation, run, particle), outbox.row(k));
        if (threadIdx.x == 0)
            outbox.score(k) = pbest_score(swarm, swarm.last_generation, run, particle);
    };
    outbox.writing(
        [&] { choose_individuals<best_of>(swarm, run, swarm.random_emigrants, 0, send); });
}

DEVICE void offer_row_to_gbest(const Swarm& swarm, int run, const real* row, Score score) {
    const bool improves = better(score, swarm.gbest_score[run]);
    __syncthreads();  // every thread has read the old score
    if (!improves) return;
    copy_row(swarm, row, gbest_row(swarm, run));
    if (threadIdx.x > 0) return;
    swarm.gbest_score[run] = score, swarm.improved_at[run] = swarm.last_generation;
}

// An emigrant without a score, as in an outbox that was never written, stays out.
DEVICE void admit(const Swarm& swarm, int run, int particle, const real* row, Score score) {
    if (!better(score, nobody().score)) return;
    copy_row(swarm, row, pbest_row(swarm, swarm.last_generation, run, particle));
    copy_row(swarm, row, x_row(swarm, run, particle));
    if (threadIdx.x == 0) pbest_score(swarm, swarm.last_generation, run, particle) = score;
    offer_row_to_gbest(swarm, run, row, score);
}

DEVICE void receive_at(const Swarm& swarm, int run) {
    __shared__ int places[MOST_EMIGRANTS];
    choose_individuals<worst_of>(swarm, run, swarm.random_places, 1, [&](int k, int particle) {
        if (threadIdx.x == 0) places[k] = particle;
    });

    const int each = swarm.emigrants, island = place_in_run(swarm, run);
    const auto outbox_of = [&](int offer) {
        const u32 first = swarm_number(swarm, run) - island;
        return Outbox{swarm, first + nth_neighbour(swarm, island, offer / each)};
    };
    const auto offered = [&](int offer) { return outbox_of(offer).unlocked_score(offer % each); };
    each_in_order<best_of>(each, each * swarm.neighbours, offered, [&](int k, int offer) {
        const Outbox outbox = outbox_of(offer);
        const int nth = offer % each;
        outbox.reading([&] { admit(swarm, run, places[k], outbox.row(nth), outbox.score(nth)); });
    });
}

}  // namespace cuda_sso
