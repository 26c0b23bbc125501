// What a kernel needs when all of its blocks run at once and wait for each other.
//
// The emulator brings its own versions of these.
#pragma once

#include "lanes.cuh"

#ifdef __CUDACC__
namespace cuda_sso {

// Orders this thread's memory accesses, and those of its block before a barrier, for all blocks.
DEVICE void fence_blocks() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

// The same for a block that only hands its writes over. A newer GPU then keeps its first-level
// cache, and with it the objective's data.
DEVICE void release_to_blocks() {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
    asm volatile("fence.release.gpu;" ::: "memory");
#else
    fence_blocks();
#endif
}

// And for one that only takes theirs. A newer GPU then does not wait for this block's own writes.
DEVICE void acquire_from_blocks() {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
    asm volatile("fence.acquire.gpu;" ::: "memory");
#else
    fence_blocks();
#endif
}

// A word that other blocks read while it changes. They see all of the old value or all of the new.
DEVICE void publish(u64* word, u64 value) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
}

DEVICE u64 peek(const u64* word) {
    u64 value;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
    return value;
}

// Two such words that lie in 16 aligned bytes, at one moment. From sm_75 to sm_120 this assembles
// to the same instruction as PTX's atomic `ld.relaxed.gpu.b128`, which an older nvcc lacks.
DEVICE void peek_pair(const u64* words, u64& first, u64& second) {
    asm volatile("ld.relaxed.gpu.global.v2.u64 { %0, %1 }, [%2];"
                 : "=l"(first), "=l"(second) : "l"(words) : "memory");
}

// These two change such a word while other blocks do. The first gives its old value.
DEVICE u64 add_to_word(u64* word, u64 value) { return atomicAdd(word, value); }
DEVICE void raise_word(u64* word, u64 value) { atomicMax(word, value); }

// What another block wrote before a fence and a word that this block has seen since. These loads
// pass the first-level cache by, where an acquiring fence would empty it for the whole block.
DEVICE real fetch(const real* place) { return *static_cast<const volatile real*>(place); }

DEVICE Real4 fetch4(const real* place) {
    struct Pieces { uint4 piece[sizeof(Real4) / 16]; } pieces;
    UNROLL for (int k = 0; k < int(sizeof(Real4) / 16); ++k) {
        uint4& to = pieces.piece[k];
        asm volatile("ld.relaxed.gpu.global.v4.u32 { %0, %1, %2, %3 }, [%4];"
                     : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w)
                     : "l"(reinterpret_cast<const uint4*>(place) + k) : "memory");
    }
    return same_bits<Real4>(pieces);
}

// The body of a loop that waits for another block.
DEVICE void keep_waiting() {}

// As many bytes as the launch asked for.
DEVICE void* launch_shared_memory() {
    extern __shared__ Real4 launch_shared[];
    return launch_shared;
}

}  // namespace cuda_sso
#else
namespace cuda_sso {
DEVICE real fetch(const real* place) { return *place; }
DEVICE Real4 fetch4(const real* place) { return load4(place); }
}  // namespace cuda_sso
#endif
