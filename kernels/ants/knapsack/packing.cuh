// An ant's packing, and how its warp builds one. It is feasible at every step.
//
// The ant goes through the items, and packs each that it wants and that fits. Then it fills up with
// any that still fit. The lanes sift 32 items at a time, and share the constraints of each that is
// left. All numbers are whole, and a cost is minus the profit.
#pragma once

#include "../warp.cuh"
#include "trails.cuh"

struct Problem : Quarters {
    const Data<Cost> profits;
    const Data<Weight> by_constraint, by_item, capacities;
    const int m = capacities.rows;
    Weight* const slack = shelf.take<Weight>(m);
    bool* const packed = shelf.take<bool>(n);

    DEVICE Problem(const Colony& job, Quarters quarters)
        : Quarters(quarters), profits(array<Cost>(job, PROFITS)),
          by_constraint(array<Weight>(job, BY_CONSTRAINT)), by_item(array<Weight>(job, BY_ITEM)),
          capacities(array<Weight>(job, CAPACITIES)) {}

    // By one lane.
    template <class Load> DEVICE bool has_room_for(Load load) const {
        for (int c = 0; c < m; ++c)
            if (load(c) > slack[c]) return false;
        return true;
    }

    // By the whole warp: it takes the load from the slack, unless it is too much. Each lane keeps
    // to its own constraints, so only has_room_for needs a sync afterwards.
    template <class Load> DEVICE bool take_on(Load load) const {
        int is_over = 0;
        for (int c = lane(); c < m; c += LANES) is_over |= load(c) > slack[c];
        if (poll_lanes(is_over)) return false;
        for (int c = lane(); c < m; c += LANES) slack[c] -= load(c);
        return true;
    }

    // In the items' order. It returns the change of the cost.
    template <class Wants> DEVICE Cost pack(Team& team, Wants wants) const {
        Cost change = 0;
        for (int first = 0; first < n; first += LANES) {
            const int mine = first + lane();
            u32 wanted = poll_lanes(mine < n && wants(mine));
            if (!wanted) continue;
            team.sync();
            for (; wanted; wanted &= wanted - 1) {
                const int item = first + lowest_bit(wanted);
                if (!take_on([&](int c) { return by_item(item, c); })) continue;
                if (item == mine) packed[item] = true;
                change -= profits[item];
            }
            team.sync();
        }
        return change;
    }

    DEVICE Cost fill(Team& team) const {
        return pack(team, [&](int item) {
            return !packed[item] && has_room_for([&](int c) { return by_constraint(c, item); });
        });
    }

    DEVICE void empty(Team& team) const {
        each(team, m, [&](int c) { slack[c] = capacities[c]; });
        each(team, n, [&](int item) { packed[item] = false; });
        team.sync();
    }

    DEVICE Cost build(const Colony& job, Team& team, u32 word) const {
        const float* const trails = job.trails + size_t(run) * n;
        empty(team);
        const Cost cost = pack(team, [&](int item) {
            return float(int(further_word(word, item) >> 8)) * 0x1p-24f < trails[item];
        });
        return cost + fill(team);
    }

    DEVICE Cost take(const Colony& job, Team& team, const Value* x) const {
        empty(team);
        const Cost cost = pack(team, [&](int item) { return x[item] != 0; });
        return cost + fill(team);
    }

    DEVICE Cost final_cost(const Colony& job, Cost tracked) const { return tracked; }

    DEVICE void write(Team& team, Value* x) const {
        each(team, n, [&](int item) { x[item] = packed[item]; });
    }
};
