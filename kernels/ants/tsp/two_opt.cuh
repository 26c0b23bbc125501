// The full 2-opt sweep, tiled through shared memory. Each sweep ends with its best move.
//
// The moves are those of search/neighbourhoods/reversal.cuh: a triangle of pairs of places, which
// is cut into square tiles. A block stages a tile's columns, and each thread takes one of its rows.
// As in search/problems/tsp.cu, nearly all moves fail on the cities' shadows, in float32.
#pragma once

#include "../../search/neighbourhoods/reversal.cuh"
#include "tour.cuh"

struct Search : Problem {
    static constexpr int SIDE = 128, STRIP = ON_GPU ? 8 : 32;
    static constexpr bool HAS_MATRIX = METRIC == EXPLICIT;

    // The edges that leave SIDE adjacent places.
    struct alignas(16) Columns {
        float east[SIDE], north[SIDE], reach[SIDE];
        Change length[SIDE];
        int from[SIDE], to[SIDE];
    };

    struct Edge {
        float east, north, reach;
        Change length;
        int from, to;
    };

    Choice<Change>* const bests;  // of each part, in this sweep
    const Data<float> shadows, slack;

    DEVICE Search(const Colony& job, Quarters quarters)
        : Problem(job, quarters), bests(shelf.take<Choice<Change>>(job.parts)),
          shadows(array<float>(job, SHADOWS)), slack(array<float>(job, SLACK)) {}

    DEVICE int pieces(const Colony& job, const Ant& ant) const {
        return pairs_below<u32>((n + SIDE - 1) / SIDE + 1);
    }

    DEVICE i64 moves_in_piece(const Colony& job, const Ant& ant) const { return SIDE * SIDE; }

    DEVICE void begin(const Colony& job, Team& team, Ant& ant) const {
        each(team, job.parts, [&](int part) { bests[part] = {0, NOBODY}; });
    }

    DEVICE Edge edge_at(int at) const {
        const int from = tour[smaller(at, n - 1)], to = tour[at + 1 < n ? at + 1 : 0];
        const Change length = distance(from, to);
        if constexpr (HAS_MATRIX) return {0, 0, 0, length, from, to};
        return {shadows(from, 0), shadows(from, 1), float(length) + slack[0], length, from, to};
    }

    DEVICE void scan_row(const Columns& columns, int i, int first_j, Choice<Change>& best) const {
        const Edge row = edge_at(i);
        const auto may_beat = [&](int k) {
            const float across = row.east - columns.east[k], up = row.north - columns.north[k];
            const float longest = row.reach + float(best.amount) + columns.reach[k];
            return HAS_MATRIX || across * across + up * up <= longest * longest;
        };
        for (int strip = 0; strip < SIDE; strip += STRIP) {
            int hopeful = 0;
            for (int k = 0; k < STRIP; ++k) hopeful |= may_beat(strip + k);
            if (!hopeful) continue;
            NO_UNROLL for (int k = strip; k < strip + STRIP; ++k) {
                const int j = first_j + k;
                if (j <= i + 1 || j >= n || !may_beat(k)) continue;
                const Change added =
                    distance(row.from, columns.from[k]) + distance(row.to, columns.to[k]);
                const Change change = added - (row.length + columns.length[k]);
                if (change < 0) best = join(best, {change, pairs_below<Index>(j - 1) + i});
            }
        }
    }

    DEVICE void scan(const Colony& job, Block block, const Ant& ant, int first, int end,
                     int part) const {
        __shared__ Columns columns;
        Choice<Change> best = bests[part];
        for (int piece = first; piece < end; piece += job.parts) {
            const Pair tile = pair_at(u32(piece));
            const int first_i = tile.i * SIDE, first_j = (tile.j - 1) * SIDE;
            each(block, int(SIDE), [&](int k) {
                const Edge edge = edge_at(first_j + k);
                columns.east[k] = edge.east, columns.north[k] = edge.north;
                columns.reach[k] = edge.reach, columns.length[k] = edge.length;
                columns.from[k] = edge.from, columns.to[k] = edge.to;
            });
            block.sync();
            for (int i = first_i + block.rank(); i < smaller(first_i + SIDE, n); i += block.size())
                scan_row(columns, i, first_j, best);
            block.sync();
        }
        best = block.reduce(best);
        if (block.rank() == 0) bests[part] = best;
    }

    DEVICE void conclude(const Colony& job, Team& team, Ant& ant) const {
        Choice<Change> best{0, NOBODY};
        for (int part = lane(); part < job.parts; part += LANES) best = join(best, bests[part]);
        best = join_warp(best);
        team.sync();
        ant.scans += 1, ant.is_over = best.index == NOBODY;
        if (ant.is_over) return;
        const Reversal move = Neighbourhood{}.at(best.index);
        reverse(team, move.i + 1, move.j - move.i);
        ant.cost += best.amount;
        begin(job, team, ant);
    }
};
