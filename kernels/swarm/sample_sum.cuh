// How a team of lanes adds up an objective's samples, one for each row of data.
//
// Lanes own the strands of objective.cuh as they own variables, four to a chunk, so any number of
// lanes gives the same bits.
#pragma once

#include "../common/lanes.cuh"
#include "objective.cuh"

struct Valuer {
    using ChunkTree = RunningTree<Term, ceil_log2(STRANDS / CHUNK)>;
    using WarpTree = RunningTree<Term, ceil_log2(TEAM_WARPS)>;

    const Swarm& swarm;

    DEVICE Valuer(const Swarm& swarm, int chunks) : swarm(swarm) {}
    DEVICE void add(int chunk, const Real4& point) {}

    DEVICE real value(const real* gathered) const {
        const int chunks = (smaller(sample_count(swarm), STRANDS) + CHUNK - 1) / CHUNK;
        ChunkTree tree;
        for (int chunk = 0; chunk < chunks; ++chunk)
            tree.add(chunk, join_warps(add_strands(gathered, lane_offset(chunk))));
        return finish_value(swarm, tree.total(chunks));
    }

  private:
    DEVICE Term add_strands(const real* x, int n) const {
        const int count = x ? sample_count(swarm) : 0;
        Term strands[4] = {Term::neutral(), Term::neutral(), Term::neutral(), Term::neutral()};
        for (; n + 4 <= count; n += STRANDS) {
            UNROLL for (int j = 0; j < 4; ++j)
                strands[j] = join(strands[j], sample_at(swarm, x, n + j));
        }
        UNROLL for (int j = 0; j < 3; ++j)
            if (n + j < count) strands[j] = join(strands[j], sample_at(swarm, x, n + j));
        return join_in_warp(strands);
    }

    static DEVICE Term join_warps(Term mine) {
        if (!WIDE_TEAM) return mine;
        __shared__ Term of_warp[MAX_BLOCK / 32 + 1];
        if (lane() % 32 == 0) of_warp[threadIdx.x / 32] = mine;
        sync_team();
        WarpTree tree;
        UNROLL for (int warp = 0; warp < TEAM_WARPS; ++warp)
            tree.add(warp, of_warp[threadIdx.x / LANES * TEAM_WARPS + warp]);
        sync_team();  // the next chunk reuses the array
        return tree.total(TEAM_WARPS);
    }
};
