// An island's outbox: its latest emigrants, which its neighbours read.
//
// Synchronous migration writes in one launch and reads in the next. Asynchronous migration does
// both at any time, under a lock for one writer or many readers, so that no reader gets part of an
// individual. A block holds one lock at a time and waits only for a block that is running, so
// nothing can deadlock. All threads of the block make each call.
#pragma once

#include "../../common/cooperative.cuh"
#include "../state.cuh"

namespace cuda_sso {

struct Outbox {
    const Swarm& swarm;
    u32 island;  // among those of all runs

    DEVICE real* row(int k) const { return nth_row(swarm, swarm.outbox, number(k)); }
    DEVICE Score& score(int k) const { return swarm.outbox_score[number(k)]; }

    // Without the lock it may be out of date, so it serves only to choose.
    DEVICE Score unlocked_score(int k) const {
        const volatile real* parts = reinterpret_cast<const real*>(&score(k));
        return make_score(parts[0], parts[CONSTRAINED]);
    }

#if ASYNCHRONOUS
    template <class Write> DEVICE void writing(Write write) const {
        holding(WRITER, write, [&] {
            for (add(WRITER); add(0) != WRITER;) keep_waiting();
        });
    }

    template <class Read> DEVICE void reading(Read read) const {
        holding(READER, read, [&] {
            while (add(READER) >= WRITER)
                for (add(-READER); add(0) >= WRITER;) keep_waiting();
        });
    }

  private:
    static constexpr int READER = 1, WRITER = 1 << 30;

    DEVICE int add(int amount) const { return atomicAdd(swarm.outbox_lock + island, amount); }

    template <class Work, class Acquire>
    DEVICE void holding(int share, Work work, Acquire acquire) const {
        if (threadIdx.x == 0) acquire(), fence_blocks();
        __syncthreads();
        work();
        __syncthreads();
        if (threadIdx.x == 0) fence_blocks(), add(-share);
    }
#else
    template <class Write> DEVICE void writing(Write write) const { write(); }
    template <class Read> DEVICE void reading(Read read) const { read(); }

  private:
#endif

    DEVICE u32 number(int k) const { return island * swarm.emigrants + k; }
};

}  // namespace cuda_sso
