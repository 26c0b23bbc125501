// News: a particle beat gBest in some generation. Only the earliest news counts, and then the best.
#pragma once

#include "../common/lanes.cuh"
#include "stopping.cuh"

struct News {
    int generation;
    Candidate best;

    DEVICE explicit operator bool() const { return generation != NEVER; }
};

DEVICE News no_news() { return News{NEVER, nobody()}; }

DEVICE bool precedes(News a, News b) {
    return a.generation == b.generation ? wins(a.best, b.best) : a.generation < b.generation;
}

DEVICE News first_of(News a, News b) { return precedes(b, a) ? b : a; }

// Few lanes have news, so challenging a champion takes fewer steps than a tree would.
DEVICE News first_in_warp(News mine) {
    News champion = no_news();
    for (u32 rivals = __ballot_sync(WHOLE_WARP, bool(mine)); rivals;
         rivals = __ballot_sync(WHOLE_WARP, precedes(mine, champion))) {
        const auto rivals_own = [=](auto value) {
            return __shfl_sync(WHOLE_WARP, value, 31 - __clz(rivals), 32);
        };
        champion = News{rivals_own(mine.generation),
                        {each_part(mine.best.score, rivals_own), rivals_own(mine.best.particle)}};
    }
    return champion;
}

// Every thread of the block brings its news and gets the first. A barrier must separate two calls
// that use the same BOARD.
template <int BOARD = 0> DEVICE News first_in_block(News mine) {
    __shared__ News of_warp[MAX_BLOCK / 32];
    const u32 warp_lane = threadIdx.x % 32;
    mine = first_in_warp(mine);
    if (warp_lane == 0) of_warp[threadIdx.x / 32] = mine;
    if (!__syncthreads_or(bool(mine))) return mine;
    return first_in_warp(warp_lane < blockDim.x / 32 ? of_warp[warp_lane] : no_news());
}
