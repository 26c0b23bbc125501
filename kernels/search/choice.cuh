// A candidate in a reduction, and the reduction within a warp.
#pragma once

#include "types.cuh"

namespace cuda_sso {

constexpr Index NOBODY = ~Index(0);

template <class Amount> struct Choice {
    Amount amount;
    Index index;

    static DEVICE Choice idle() { return {worst<Amount>(), NOBODY}; }
};

// A tie goes to the lowest index, so the order of the comparisons never matters.
template <class Amount> DEVICE Choice<Amount> join(Choice<Amount> a, Choice<Amount> b) {
    return b.amount < a.amount || (b.amount == a.amount && b.index < a.index) ? b : a;
}

struct Sum {
    i64 value;

    static DEVICE Sum idle() { return {0}; }
};

DEVICE Sum join(Sum a, Sum b) { return {a.value + b.value}; }

template <class T> DEVICE T swap_lanes(T value, int distance) {
    return __shfl_xor_sync(0xffffffffu, value, distance, LANES);
}

template <class Amount> DEVICE Choice<Amount> swap_lanes(Choice<Amount> choice, int distance) {
    return {swap_lanes(choice.amount, distance), swap_lanes(choice.index, distance)};
}

DEVICE Sum swap_lanes(Sum sum, int distance) { return {swap_lanes(sum.value, distance)}; }

// Every lane gets the result.
template <class T> DEVICE T join_warp(T mine) {
    UNROLL for (int distance = 1; distance < LANES; distance *= 2)
        mine = join(mine, swap_lanes(mine, distance));
    return mine;
}

#if __CUDA_ARCH__ >= 800
DEVICE Choice<int> join_warp(Choice<int> mine) {
    if constexpr (sizeof(Index) > 4) return join_warp<Choice<int>>(mine);
    const int least = __reduce_min_sync(0xffffffffu, mine.amount);
    return {least, __reduce_min_sync(0xffffffffu, mine.amount == least ? u32(mine.index) : ~0u)};
}
#endif

}  // namespace cuda_sso
