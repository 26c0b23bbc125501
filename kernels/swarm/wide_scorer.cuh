// How a team of several warps scores its particle. It is used as Scorer is, with CHUNKS chunks.
//
// A segment is one warp's 128 variables of a chunk. Through shared memory, the warps hand on the
// first variables of each segment, and then each segment's total.
// Limits: no whole-point objective, and 15 teams a block, since each needs a hardware barrier.
#pragma once

#include "scorer.cuh"

#if WHOLE_POINT

using WideScorer = Scorer;

#else

struct WideScorer {
    static constexpr int WARPS = LANES / WARP_LANES, SEGMENTS = CHUNKS * WARPS;
    using Tree = RunningTree<Term, ceil_log2(SEGMENTS)>;

    struct alignas(16) Exchange {
        Term totals[SEGMENTS];
        real heads[SEGMENTS][REACH + 1];
    };

    const Swarm& swarm;
    Quad point[CHUNKS];

    DEVICE WideScorer(const Swarm& swarm, Seat seat, int chunks) : swarm(swarm) {}

    DEVICE void add(int chunk, const Quad& x) { point[chunk] = less_shift(swarm, chunk, x); }

    DEVICE real score() {
        __shared__ Exchange exchanges[MAX_BLOCK / LANES];
        const int team = threadIdx.x / LANES, warp = lane() / 32, warp_lane = lane() % 32;
        Exchange& exchange = exchanges[team];

        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            UNROLL for (int j = 0; j < REACH; ++j)
                if (warp_lane == 0) exchange.heads[chunk * WARPS + warp][j] = point[chunk].value[j];
        }
        __barrier_sync_count(1 + team, LANES);

        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const int segment = chunk * WARPS + warp;
            real x[4 + REACH];
            UNROLL for (int j = 0; j < 4; ++j) x[j] = point[chunk].value[j];
            UNROLL for (int j = 0; j < REACH; ++j) {
                x[4 + j] = from_lane(warp_lane + 1, x[j]);
                if (warp_lane == 31) x[4 + j] = exchange.heads[(segment + 1) % SEGMENTS][j];
            }
            const Term total = total_in_warp(swarm, x, chunk, CHUNKS);
            if (warp_lane == 0) exchange.totals[segment] = total;
        }
        __barrier_sync_count(1 + team, LANES);

        Tree tree;
        UNROLL for (int segment = 0; segment < SEGMENTS; ++segment)
            tree.add(segment, exchange.totals[segment]);
        return finish_score(tree.total(SEGMENTS), swarm.dim);
    }
};

#endif
