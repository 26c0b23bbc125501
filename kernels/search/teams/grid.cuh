// A grid that fills the GPU, as one team, which takes the launch's searches in turn.
//
// The launch is cooperative, with as many blocks as can run at once, however many moves there are:
// Luong's thread control. At a barrier each block posts how many it has passed, and waits until
// all others have posted as many. The mailboxes are zero at the start.
#pragma once

#include "../../common/cooperative.cuh"
#include "block.cuh"

namespace cuda_sso {

struct Team {
    u64* mailboxes;  // a count for each block, and then two words for each block's choice
    u64 barriers = 0;

    DEVICE int rank() const { return blockIdx.x * blockDim.x + threadIdx.x; }
    DEVICE int size() const { return gridDim.x * blockDim.x; }

    DEVICE void sync() {
        ++barriers;
        __syncthreads();
        if (threadIdx.x == 0) {
            fence_blocks();
            publish(mailboxes + blockIdx.x, barriers);
        }
        for (u32 block = threadIdx.x; block < gridDim.x; block += blockDim.x) {
            while (peek(mailboxes + block) < barriers) keep_waiting();
            fence_blocks();
        }
        __syncthreads();
    }

    template <class T> DEVICE T reduce(T mine) {
        static_assert(sizeof(T) <= 16, "a block's mailbox has two words");
        T* const of_block = (T*)(mailboxes + gridDim.x);
        mine = Block().reduce(mine);
        if (threadIdx.x == 0) of_block[blockIdx.x] = mine;
        sync();
        mine = T::idle();
        for (u32 block = threadIdx.x; block < gridDim.x; block += blockDim.x)
            mine = join(mine, of_block[block]);
        return Block().reduce(mine);
    }
};

template <class Work> DEVICE void for_my_searches(const Job& job, Work walk) {
    Team team{job.mailboxes};
    for (int k = 0; k < job.searches; ++k) walk(team, k);
}

}  // namespace cuda_sso
