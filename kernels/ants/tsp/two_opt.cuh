// The full 2-opt sweep, tiled through shared memory. Each sweep ends with its best move.
//
// The moves are those of search/neighbourhoods/reversal.cuh: a triangle of pairs of places, which
// is cut into square tiles. A block stages a tile's columns, and each thread takes one of its rows.
// As in search/problems/tsp.cu, nearly all moves fail on the cities' shadows, in float32.
//
// An ant's turn may have several warps here. They share a reversal, and build the same tour alike.
#pragma once

#include "../../search/neighbourhoods/reversal.cuh"
#include "tour.cuh"

namespace cuda_sso {

struct Search : Problem {
    static constexpr int SIDE = 128, STRIP = ON_GPU ? 8 : 32;
    static constexpr bool HAS_MATRIX = METRIC == EXPLICIT;

    // The edges that leave SIDE adjacent places.
    struct alignas(16) Columns {
        float east[SIDE], north[SIDE], next_east[SIDE], next_north[SIDE], reach[SIDE];
        Change length[SIDE];
        int from[SIDE], to[SIDE];
    };

    struct Edge {
        float east, north, next_east, next_north, reach;
        Change length;
        int from, to;
    };

    Choice<Change>* const bests;  // of each part, in this sweep
    const Data<float> shadows, slack;

    DEVICE Search(const Job& job, AntWorkspace workspace)
        : Problem(job, workspace), bests(allocator.take<Choice<Change>>(job.parts)),
          shadows(array<float>(job, SHADOWS)), slack(array<float>(job, SLACK)) {}

    DEVICE int pieces(const Job& job, const Ant& ant) const {
        return pairs_below<u32>((n + SIDE - 1) / SIDE + 1);
    }

    DEVICE i64 moves_in_piece(const Job& job, const Ant& ant) const { return SIDE * SIDE; }

    DEVICE void begin(const Job& job, Team& team, Ant& ant) const {
        each(team, job.parts, [&](int part) { bests[part] = {0, NOBODY}; });
    }

    DEVICE Edge edge_at(int at) const {
        const int from = tour[smaller(at, n - 1)], to = tour[at + 1 < n ? at + 1 : 0];
        const Change length = distance(from, to);
        if constexpr (HAS_MATRIX) return {0, 0, 0, 0, 0, length, from, to};
        return {shadows(from, 0), shadows(from, 1), shadows(to, 0), shadows(to, 1),
                float(length) + slack[0], length, from, to};
    }

    // Exact roots are slow on a GPU, and the slack covers what these lose.
    static DEVICE float rough_root(float square) {
#ifdef __CUDA_ARCH__
        asm("sqrt.approx.f32 %0, %0;" : "+f"(square));
        return square;
#else
        return sqrtf(square);
#endif
    }

    // A row beyond the tour has no moves. The lanes share their best, which makes the bar lower.
    DEVICE void scan_row(const Columns& columns, int i, int first_j, Choice<Change>& best) const {
        if (!ON_GPU && i >= n) return;
        const Edge row = edge_at(i);
        const auto square = [](float across, float up) { return across * across + up * up; };
        const auto first = [&](int k) {
            return square(row.east - columns.east[k], row.north - columns.north[k]);
        };
        const auto second = [&](int k) {
            return square(row.next_east - columns.next_east[k],
                          row.next_north - columns.next_north[k]);
        };
        const auto longest = [&](int k) {
            return row.reach + float(best.amount) + columns.reach[k];
        };
        const auto may_beat = [&](int k) {
            return HAS_MATRIX || rough_root(first(k)) + rough_root(second(k)) <= longest(k);
        };
        const auto any_in_strip = [&](int strip, auto test) {
            int found = 0;
            for (int k = 0; k < STRIP; ++k) found |= test(strip + k);
            return HAS_MATRIX || ballot(found);
        };
        for (int strip = 0; strip < SIDE && first_j + strip < n; strip += STRIP) {
            const auto is_near = [&](int k) { return first(k) <= longest(k) * longest(k); };
            if (!any_in_strip(strip, is_near) || !any_in_strip(strip, may_beat)) continue;
            NO_UNROLL for (int k = strip; k < strip + STRIP; ++k) {
                const int j = first_j + k;
                if (j <= i + 1 || j >= n || !may_beat(k)) continue;
                const Change added =
                    distance(row.from, columns.from[k]) + distance(row.to, columns.to[k]);
                const Change change = added - (row.length + columns.length[k]);
                if (change < 0) best = join(best, {change, pairs_below<Index>(j - 1) + i});
            }
            best = join_warp(best);
        }
    }

    DEVICE void scan(const Job& job, Block block, const Ant& ant, int first, int end,
                     int part) const {
        __shared__ Columns columns;
        Choice<Change> best = bests[part];
        for (int piece = first; piece < end; piece += job.parts) {
            const Pair tile = pair_at(u32(piece));
            const int first_i = tile.i * SIDE, first_j = (tile.j - 1) * SIDE;
            each(block, int(SIDE), [&](int k) {
                const Edge edge = edge_at(first_j + k);
                columns.east[k] = edge.east, columns.north[k] = edge.north;
                columns.next_east[k] = edge.next_east, columns.next_north[k] = edge.next_north;
                columns.reach[k] = edge.reach, columns.length[k] = edge.length;
                columns.from[k] = edge.from, columns.to[k] = edge.to;
            });
            block.sync();
            for (int row = block.rank(); row < SIDE; row += block.size())
                scan_row(columns, first_i + row, first_j, best);
            block.sync();
        }
        best = block.reduce(best);
        if (block.rank() == 0) bests[part] = best;
    }

    DEVICE void conclude(const Job& job, Team& team, Ant& ant) const {
        Choice<Change> best{0, NOBODY};
        for (int part = team.rank(); part < job.parts; part += team.size())
            best = join(best, bests[part]);
        best = team.reduce(best);
        ant.scans += 1, ant.is_over = best.index == NOBODY;
        if (ant.is_over) return;
        const Reversal move = Neighbourhood{}.at(best.index);
        reverse(team, move.i + 1, move.j - move.i);
        ant.cost += best.amount;
        begin(job, team, ant);
    }
};

}  // namespace cuda_sso
