// What the CLUSTER blocks of a cluster need in order to share their shared memory.
//
// They work in rounds. In each, threads send values to any block's inbox, and then each block
// awaits all the bytes that it is due. Then all may read what a block had in its shared memory when
// it began the round. Plain stores to other blocks would need a fence as slow as the whole round.
// Clusters of several blocks need sm_90. The emulator brings its own versions of these.
#pragma once

#include "cooperative.cuh"

namespace cuda_sso {

#if CLUSTER == 1

#define IN_CLUSTERS
DEVICE void sync_cluster() {}
template <class T> DEVICE T* in_block(int rank, T* mine) { return mine; }

struct Inbox {
    DEVICE void begin_round() const {}
    template <class T> DEVICE void send(int rank, T* place, T value) const { *place = value; }
    DEVICE void await(u32 bytes) { __syncthreads(); }
};

#elif defined(__CUDACC__)

#define IN_CLUSTERS __cluster_dims__(CLUSTER, 1, 1)

DEVICE void sync_cluster() { __cluster_barrier_arrive(), __cluster_barrier_wait(); }

// The same place in another block's shared memory.
template <class T> DEVICE T* in_block(int rank, T* mine) {
    return static_cast<T*>(__cluster_map_shared_rank(mine, rank));
}

// Two of PTX's mbarriers count the bytes in turn, as a quick block may be a round ahead.
// sync_cluster() must come between making an inbox and the first round.
class Inbox {
    u32 round = 0;

    static DEVICE u32 counter(u32 round) {
        __shared__ u64 counters[2];
        return u32(__cvta_generic_to_shared(counters + round % 2));
    }

    static DEVICE u32 at_rank(int rank, u32 address) {
        asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
        return address;
    }

  public:
    DEVICE Inbox() {
        for (u32 k = 0; threadIdx.x == 0 && k < 2; ++k)
            asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(counter(k)) : "memory");
    }

    // From CUDA 12.8 on, a fence can be limited to the block's own shared memory, and so be quick.
    DEVICE void begin_round() const {
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
        asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
        __cluster_barrier_arrive_relaxed();
#else
        __cluster_barrier_arrive();
#endif
    }

    template <class T> DEVICE void send(int rank, T* place, T value) const {
        struct Pieces { u32 piece[sizeof(T) / 4]; };
        const Pieces pieces = same_bits<Pieces>(value);
        const u32 to = at_rank(rank, u32(__cvta_generic_to_shared(place)));
        UNROLL for (u32 k = 0; k < sizeof(T) / 4; ++k)
            asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];"
                         ::"r"(to + 4 * k), "r"(pieces.piece[k]), "r"(at_rank(rank, counter(round)))
                         : "memory");
    }

    DEVICE void await(u32 bytes) {
        if (threadIdx.x == 0)
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                         ::"r"(counter(round)), "r"(bytes) : "memory");
        for (u32 complete = 0; !complete;)
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                         "  selp.u32 %0, 1, 0, p; }"
                         : "=r"(complete) : "r"(counter(round)), "r"(round / 2 % 2) : "memory");
        __cluster_barrier_wait();
        ++round;
    }
};

#endif

}  // namespace cuda_sso
