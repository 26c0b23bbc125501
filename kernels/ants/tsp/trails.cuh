// Trails on the edges from each city to its candidates. A solution gives each city's successor.
//
// A city's row of ways has a slot for each candidate, and two for the leader's edges there that are
// on no list. Without those, every ant would lose the long edges between clusters.
#pragma once

#include "../colony.cuh"
#include "../roulette.cuh"

constexpr int LEADERS_SLOTS = 2;

// The instance's arrays. The first four are those of search/problems/tsp.cu.
enum { MATRIX, POINTS, SHADOWS, SLACK, NEIGHBOURS, LENGTHS, APPEALS, LEAST_APPEAL };

struct alignas(8) Way {
    int city;
    u32 weight;
};

DEVICE Way* ways_of(const Colony& job, int run) {
    return (Way*)job.ways + size_t(run) * job.n * (job.candidates + LEADERS_SLOTS);
}

struct Trails {
    int n, candidates;
    float least;
    Way* ways;
    Data<int> neighbours;
    Data<float> appeals, least_appeal;

    DEVICE Trails(const Colony& job, int run)
        : n(job.n), candidates(job.candidates), least(job.least_trail), ways(ways_of(job, run)),
          neighbours(array<int>(job, NEIGHBOURS)), appeals(array<float>(job, APPEALS)),
          least_appeal(array<float>(job, LEAST_APPEAL)) {}

    DEVICE int votes(const Value* next, int trail) const {
        const int from = trail / candidates, to = neighbours[trail];
        return (next[from] == to) + (!ASYMMETRIC && next[to] == from);
    }

    // Or -1.
    DEVICE int trail_between(int from, int to) const {
        for (int slot = 0; slot < candidates; ++slot)
            if (neighbours(from, slot) == to) return from * candidates + slot;
        return -1;
    }

    template <class Visit> DEVICE void each_vote(const Value* next, int city, Visit visit) const {
        const int there = trail_between(city, next[city]);
        const int back = ASYMMETRIC ? -1 : trail_between(next[city], city);
        if (there >= 0) visit(there);
        if (back >= 0) visit(back);
    }

    DEVICE float fresh(int trail) const { return 1; }
    DEVICE float limited(int trail, float amount) const { return larger(amount, least); }

    static DEVICE u32 weight(float strength) { return 1 + u32(strength * HEAVIEST); }

    DEVICE void publish(int trail, float amount) const {
        const int place = trail + trail / candidates * LEADERS_SLOTS;
        ways[place] = {neighbours[trail], weight(amount * appeals[trail])};
    }

    template <class AnyTeam> DEVICE void follow(const AnyTeam& team, const Value* leader) const {
        const auto open = [&](int from, int to, int side, bool is_wanted) {
            const bool needs_slot = is_wanted && trail_between(from, to) < 0;
            const int place = from * (candidates + LEADERS_SLOTS) + candidates + side;
            ways[place] = {to, needs_slot ? weight(least_appeal[0]) : 0};
        };
        each(team, n, [&](int city) {
            const int next = leader ? leader[city] : city;
            open(city, next, 0, leader);
            open(next, city, 1, leader && !ASYMMETRIC);
        });
    }
};
