// Atomic operations for a GPU, and for a CPU's threads.
#pragma once

#include "../common/portable.cuh"

namespace cuda_sso {

DEVICE void count_up(int* counter) {
#ifdef __CUDA_ARCH__
    atomicAdd(counter, 1);
#else
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#endif
}

// Puts `offer` into the word for as long as beats(what the word holds) is true.
template <class Beats> DEVICE void offer_to(u64* word, u64 offer, Beats beats) {
#ifdef __CUDA_ARCH__
    for (u64 held = *(volatile u64*)word; beats(held);) {
        const u64 was = atomicCAS(word, held, offer);
        held = was == held ? offer : was;
    }
#else
    for (u64 held = __atomic_load_n(word, __ATOMIC_RELAXED); beats(held);)
        if (__atomic_compare_exchange_n(word, &held, offer, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return;
#endif
}

}  // namespace cuda_sso
