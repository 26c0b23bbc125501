// How a team of lanes adds up an objective's terms, one for each variable.
//
// Every lane calls add() with its quad of each chunk in order, and then value(). CHUNKS bounds the
// number of chunks. A team of several warps has exactly CHUNKS chunks.
#pragma once

#include "../common/lanes.cuh"
#include "objective.cuh"

// The tree over a chunk's terms, from each lane's four variables and the REACH that follow them.
DEVICE Term total_in_warp(const Swarm& swarm, const real* x, int chunk, int chunks) {
    // The last chunk holds at least one variable, so earlier ones need no test for the end.
    const bool inside = chunk + (REACH > 1 ? 2 : 1) < chunks;
    const int i = lane_offset(chunk);
    Term terms[4];
    UNROLL for (int j = 0; j < 4; ++j)
        terms[j] = term_at(x + j, i + j, dim_of(swarm), swarm.args, inside);
    return join_in_warp(terms);
}

// A term may read into the next chunk, so each chunk is held until that one has arrived.
struct NarrowSum {
    const Swarm& swarm;
    int chunks;
    Real4 held;
    RunningTree<Term, ceil_log2(CHUNKS)> tree;

    DEVICE NarrowSum(const Swarm& swarm, int chunks) : swarm(swarm), chunks(chunks) {}

    DEVICE void add(int chunk, const Real4& point) {
        if (chunk > 0) add_terms(chunk - 1, point);
        held = point;
    }

    DEVICE real value(const real* gathered) {
        add_terms(chunks - 1, held);
        return finish_value(swarm, tree.total(chunks));
    }

  private:
    DEVICE void add_terms(int chunk, const Real4& next_chunk) {
        real x[4 + REACH];
        UNROLL for (int j = 0; j < 4; ++j) x[j] = held.value[j];
        UNROLL for (int j = 0; j < REACH; ++j) x[4 + j] = following(held, next_chunk, j);
        tree.add(chunk, total_in_warp(swarm, x, chunk, chunks));
    }
};

// A segment is one warp's 128 variables of a chunk. Through shared memory, the warps hand on the
// first variables of each segment, and then each segment's total.
struct WideSum {
    static constexpr int SEGMENTS = CHUNKS * TEAM_WARPS;
    using Tree = RunningTree<Term, ceil_log2(SEGMENTS)>;

    struct alignas(16) Exchange {
        Term totals[SEGMENTS];
        real heads[SEGMENTS][REACH + 1];
    };

    const Swarm& swarm;
    Real4 point[CHUNKS];

    DEVICE WideSum(const Swarm& swarm, int chunks) : swarm(swarm) {}

    DEVICE void add(int chunk, const Real4& quad) { point[chunk] = quad; }

    DEVICE real value(const real* gathered) {
        __shared__ Exchange exchanges[WIDE_TEAM ? MAX_BLOCK / LANES : 1];
        const int warp = lane() / 32, warp_lane = lane() % 32;
        Exchange& exchange = exchanges[threadIdx.x / LANES];

        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            UNROLL for (int j = 0; j < REACH; ++j)
                if (warp_lane == 0)
                    exchange.heads[chunk * TEAM_WARPS + warp][j] = point[chunk].value[j];
        }
        sync_team();

        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const int segment = chunk * TEAM_WARPS + warp;
            real x[4 + REACH];
            UNROLL for (int j = 0; j < 4; ++j) x[j] = point[chunk].value[j];
            UNROLL for (int j = 0; j < REACH; ++j) {
                x[4 + j] = from_lane(warp_lane + 1, x[j]);
                if (warp_lane == 31) x[4 + j] = exchange.heads[(segment + 1) % SEGMENTS][j];
            }
            const Term total = total_in_warp(swarm, x, chunk, CHUNKS);
            if (warp_lane == 0) exchange.totals[segment] = total;
        }
        sync_team();

        Tree tree;
        UNROLL for (int segment = 0; segment < SEGMENTS; ++segment)
            tree.add(segment, exchange.totals[segment]);
        return finish_value(swarm, tree.total(SEGMENTS));
    }
};

template <bool WIDE> struct SumOf { using Type = NarrowSum; };
template <> struct SumOf<true> { using Type = WideSum; };

using Valuer = SumOf<WIDE_TEAM>::Type;
