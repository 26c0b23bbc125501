// Trails on the edges from each city to its candidates. A solution gives each city's successor.
//
// The ants read `choice_info`, in which an edge weighs its trail times its heuristic value. A
// city's row has a slot for each candidate, and two for the restart-best tour's edges there that
// are on no list. Without those, every ant would lose the long edges between clusters.
#pragma once

#include "../colony.cuh"
#include "../roulette.cuh"

namespace cuda_sso {

constexpr int EXTRA_SLOTS = 2;

// The instance's arrays. The first four are those of search/problems/tsp.cu.
enum { MATRIX, POINTS, SHADOWS, SLACK, NEIGHBOURS, LENGTHS, HEURISTICS, LEAST_HEURISTIC };

struct alignas(8) WeightedEdge {
    int city;
    u32 weight;
};

DEVICE WeightedEdge* choice_info_of(const Job& job, int run) {
    return (WeightedEdge*)job.choice_info + size_t(run) * job.n * (job.candidates + EXTRA_SLOTS);
}

struct Trails {
    int n, candidates;
    float least;
    WeightedEdge* choice_info;
    Data<int> neighbours;
    Data<float> heuristics, least_heuristic;

    DEVICE Trails(const Job& job, int run)
        : n(job.n), candidates(job.candidates), least(job.least_trail),
          choice_info(choice_info_of(job, run)), neighbours(array<int>(job, NEIGHBOURS)),
          heuristics(array<float>(job, HEURISTICS)),
          least_heuristic(array<float>(job, LEAST_HEURISTIC)) {}

    DEVICE int deposits(const Value* next, int trail) const {
        const int from = trail / candidates, to = neighbours[trail];
        return (next[from] == to) + (!ASYMMETRIC && next[to] == from);
    }

    // Or -1.
    DEVICE int trail_between(int from, int to) const {
        for (int slot = 0; slot < candidates; ++slot)
            if (neighbours(from, slot) == to) return from * candidates + slot;
        return -1;
    }

    template <class Visit>
    DEVICE void each_deposit(const Value* next, int city, Visit visit) const {
        const int there = trail_between(city, next[city]);
        const int back = ASYMMETRIC ? -1 : trail_between(next[city], city);
        if (there >= 0) visit(there);
        if (back >= 0) visit(back);
    }

    DEVICE float fresh(int trail) const { return 1; }
    DEVICE float limited(int trail, float amount) const { return larger(amount, least); }

    static DEVICE u32 weight(float strength) { return 1 + u32(strength * HEAVIEST); }

    DEVICE void publish(int trail, float amount) const {
        const int place = trail + trail / candidates * EXTRA_SLOTS;
        choice_info[place] = {neighbours[trail], weight(amount * heuristics[trail])};
    }

    template <class AnyTeam>
    DEVICE void follow(const AnyTeam& team, const Value* restart_best) const {
        const auto open = [&](int from, int to, int side, bool is_wanted) {
            const bool needs_slot = is_wanted && trail_between(from, to) < 0;
            const int place = from * (candidates + EXTRA_SLOTS) + candidates + side;
            choice_info[place] = {to, needs_slot ? weight(least_heuristic[0]) : 0};
        };
        each(team, n, [&](int city) {
            const int next = restart_best ? restart_best[city] : city;
            open(city, next, 0, restart_best);
            open(next, city, 1, restart_best && !ASYMMETRIC);
        });
    }
};

}  // namespace cuda_sso
