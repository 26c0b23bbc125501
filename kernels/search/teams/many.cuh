// Many searches side by side: a block for each on a GPU, which may be one warp, or a CPU's thread.
#pragma once

#include "block.cuh"

namespace cuda_sso {

using Team = Block;

// Calls walk(team, k) for the launch's k-th search.
template <class Work> DEVICE void for_my_searches(const Job& job, Work walk) {
    Team team;
    walk(team, int(blockIdx.x));
}

}  // namespace cuda_sso
