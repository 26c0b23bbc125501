// An ant's tour, and how its warp builds one. A lane weighs one of the current city's edges.
//
// The tour is a permutation from the start, and each chosen city is swapped into its place. So the
// cities that are left lie together behind it, for when every edge leads to a visited one.
#pragma once

#include "../../search/problems/metrics.cuh"
#include "trails.cuh"

namespace cuda_sso {

constexpr int THREADS_PER_SM = 1024;

struct Problem : AntWorkspace {
    City* const tour = allocator.take<City>(n);
    City* const place = allocator.take<City>(n);  // of each city in the tour
    const Data<Change> matrix;
    const Data<double> points;

    DEVICE Problem(const Job& job, AntWorkspace workspace)
        : AntWorkspace(workspace), matrix(array<Change>(job, MATRIX)),
          points(array<double>(job, POINTS)) {}

    DEVICE Change distance(int from, int to) const {
        if constexpr (METRIC == EXPLICIT) return matrix(from, to);
        const auto point = [&](int city) {
            return Point{points(city, 0), points(city, 1), points(city, 2)};
        };
        return Change(measure<METRIC>(point(from), point(to)));
    }

    // A place that is less than n beyond either end.
    DEVICE int wrapped(int at) const { return at < 0 ? at + n : at < n ? at : at - n; }

    DEVICE void put(int city, int at) const { tour[at] = City(city), place[city] = City(at); }

    // The direction is 1 or -1.
    DEVICE int beside(int city, int direction) const {
        return tour[wrapped(place[city] + direction)];
    }

    DEVICE Cost length() const {
        const auto edge = [&](int at) { return distance(tour[at], tour[wrapped(at + 1)]); };
        return ordered_sum<Cost>(n, edge);
    }

    // A sum of reals drifts. This one is the same from any start, and in either direction.
    DEVICE Cost final_cost(const Job& job, Cost tracked) const {
        if constexpr (IS_WHOLE<Cost>) return tracked;
        return ordered_sum<Cost>(n, [&](int city) {
            return (distance(beside(city, -1), city) + distance(city, beside(city, 1))) / 2;
        });
    }

    DEVICE int nearest_left(int here, int step) const {
        Choice<Change> nearest = Choice<Change>::idle();
        for (int at = step + lane(); at < n; at += LANES)
            nearest = join(nearest, {distance(here, tour[at]), Index(tour[at])});
        return int(join_warp(nearest).index);
    }

    DEVICE void visit(Team& team, int city, int step) const {
        const int displaced = tour[step], at = place[city];
        team.sync();
        if (team.rank() == 0) put(displaced, at), put(city, step);
        team.sync();
    }

    DEVICE Cost build(const Job& job, Team& team, u32 word) const {
        each(team, n, [&](int city) { put(city, city); });
        team.sync();
        const WeightedEdge* const choice_info = choice_info_of(job, run);
        const int slots = job.candidates + EXTRA_SLOTS;
        int here = below(word, n);
        visit(team, here, 0);
        for (int step = 1; step < n; ++step) {
            const WeightedEdge* const row = choice_info + here * slots;
            const int slot = spin(job.independent, slots, further_word(word, step), [&](int k) {
                const WeightedEdge edge = row[k];
                return edge.weight & -u32(place[edge.city] >= step);
            });
            here = slot < 0 ? nearest_left(here, step) : row[slot].city;
            visit(team, here, step);
        }
        return length();
    }

    DEVICE Cost take(const Job& job, Team& team, const Value* next) const {
        if (team.rank() == 0)
            for (int at = 0, city = 0; at < n; ++at, city = next[city]) put(city, at);
        team.sync();
        return length();
    }

    DEVICE void write(Team& team, Value* next) const {
        each(team, n, [&](int at) { next[tour[at]] = tour[wrapped(at + 1)]; });
    }

    // Of so many cities from a place on. The team must have synced since it read the tour.
    DEVICE void reverse(Team& team, int first, int count) const {
        each(team, count / 2, [&](int k) {
            const int low = wrapped(first + k), high = wrapped(first + count - 1 - k);
            const int was_low = tour[low];
            put(tour[high], low), put(was_low, high);
        });
        team.sync();
    }
};

}  // namespace cuda_sso
