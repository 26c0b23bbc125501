// The threads of one block as a team. On a GPU they are whole warps; on a CPU there is one.
#pragma once

#include "../choice.cuh"
#include "../job.cuh"

namespace cuda_sso {

struct Block {
    DEVICE int rank() const { return threadIdx.x; }
    DEVICE int size() const { return blockDim.x; }
    DEVICE void sync() const { __syncthreads(); }

    // Every thread brings a value and gets the join of all. It is a barrier too. The team must sync
    // before it reduces the same type again.
    template <class T> DEVICE T reduce(T mine) const {
        if constexpr (!ON_GPU) return mine;
        __shared__ T of_warp[32];
        const int warps = blockDim.x / LANES;
        mine = join_warp(mine);
        if (warps > 1 && threadIdx.x % LANES == 0) of_warp[threadIdx.x / LANES] = mine;
        sync();
        if (warps == 1) return mine;
        const int lane = threadIdx.x % LANES;
        return join_warp(lane < warps ? of_warp[lane] : T::idle());
    }
};

}  // namespace cuda_sso
