// An ant's packing, and how its warp builds one. It is feasible at every step.
//
// The ant goes through the items, and packs each that it wants and that fits. Then it fills up with
// any that still fit. The lanes sift 32 items at a time, and share the constraints of each that is
// left. All numbers are whole, and a cost is minus the profit.
#pragma once

#include "../warp.cuh"
#include "trails.cuh"

namespace cuda_sso {

constexpr int THREADS_PER_SM = 512;

// Four adjacent constraints, which a lane reads at once. Empty ones pad the last four.
struct alignas(16) Four { Weight of[4]; };

DEVICE Four operator+(Four a, Four b) {
    UNROLL for (int k = 0; k < 4; ++k) a.of[k] += b.of[k];
    return a;
}

DEVICE Four operator-(Four a, Four b) {
    UNROLL for (int k = 0; k < 4; ++k) a.of[k] -= b.of[k];
    return a;
}

struct Problem : AntWorkspace {
    const Data<Cost> profits;
    const Four* const by_fours;  // [m / 4][n]
    const Data<Weight> by_item, capacities;
    const int m = capacities.rows;
    Weight* const slack = allocator.take<Weight>(m);
    bool* const packed = allocator.take<bool>(n);

    DEVICE Problem(const Job& job, AntWorkspace workspace)
        : AntWorkspace(workspace), profits(array<Cost>(job, PROFITS)),
          by_fours(array<Four>(job, BY_FOURS).values), by_item(array<Weight>(job, BY_ITEM)),
          capacities(array<Weight>(job, CAPACITIES)) {}

    // By one lane. load(row) takes a row of by_fours.
    template <class Load> DEVICE bool has_room_for(Load load) const {
        NO_UNROLL for (int k = 0; k < m / 4; ++k) {
            const Four left = ((const Four*)slack)[k] - load(by_fours + k * n);
            if ((left.of[0] | left.of[1] | left.of[2] | left.of[3]) < 0) return false;
        }
        return true;
    }

    // By the whole warp: it takes the load from the slack, unless it is too much. Each lane keeps
    // to its own constraints, so only has_room_for needs a sync afterwards.
    template <class Load> DEVICE bool take_on(Load load) const {
        if (ON_GPU && m <= LANES) {
            const Weight left = lane() < m ? slack[lane()] - load(lane()) : 0;
            const bool fits = !ballot(left < 0);
            if (fits && lane() < m) slack[lane()] = left;
            return fits;
        }
        int is_over = 0;
        for (int c = lane(); c < m; c += LANES) is_over |= load(c) > slack[c];
        if (ballot(is_over)) return false;
        for (int c = lane(); c < m; c += LANES) slack[c] -= load(c);
        return true;
    }

    // In the items' order. It returns the change of the cost.
    template <class Wants> DEVICE Cost pack(Team& team, Wants wants) const {
        Cost change = 0;
        for (int first = 0; first < n; first += LANES) {
            const int mine = first + lane();
            u32 wanted = ballot(mine < n && wants(mine));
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
            return !packed[item] && has_room_for([&](const Four* row) { return row[item]; });
        });
    }

    DEVICE void empty(Team& team) const {
        each(team, m, [&](int c) { slack[c] = capacities[c]; });
        each(team, n, [&](int item) { packed[item] = false; });
        team.sync();
    }

    DEVICE Cost build(const Job& job, Team& team, u32 word) const {
        const float* const trails = job.trails + size_t(run) * n;
        empty(team);
        const Cost cost = pack(team, [&](int item) {
            return float(int(further_word(word, item) >> 8)) * 0x1p-24f < trails[item];
        });
        return cost + fill(team);
    }

    DEVICE Cost take(const Job& job, Team& team, const Value* x) const {
        empty(team);
        const Cost cost = pack(team, [&](int item) { return x[item] != 0; });
        return cost + fill(team);
    }

    DEVICE Cost final_cost(const Job& job, Cost tracked) const { return tracked; }

    DEVICE void write(Team& team, Value* x) const {
        each(team, n, [&](int item) { x[item] = packed[item]; });
    }
};

}  // namespace cuda_sso
