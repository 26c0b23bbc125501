// What the lanes of an ant's warp do together. On a CPU there is one lane.
#pragma once

#include "../common/lanes.cuh"
#include "../search/types.cuh"

namespace cuda_sso {

// For a loop over a lane's registers, which a CPU vectorises instead.
#if LANES > 1
#define UNROLL_ON_GPU UNROLL
#else
#define UNROLL_ON_GPU NO_UNROLL
#endif

// Bit l is lane l's answer.
DEVICE u32 ballot(bool answer) {
#if LANES > 1
    return __ballot_sync(WHOLE_WARP, answer);
#else
    return answer;
#endif
}

template <class T> DEVICE T from_lane(T mine, int source) {
    return __shfl_sync(WHOLE_WARP, mine, source, LANES);
}

DEVICE u32 largest_of_lanes(u32 mine) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(WHOLE_WARP, mine);
#else
    UNROLL for (int distance = 1; distance < LANES; distance *= 2)
        mine = larger(mine, __shfl_xor_sync(WHOLE_WARP, mine, distance, LANES));
    return mine;
#endif
}

// The bits must not all be zero.
DEVICE int lowest_bit(u32 bits) {
#ifdef __CUDA_ARCH__
    return __ffs(bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

// The sum of term(k) for k below count. Its order is the same for any number of lanes.
template <class T, class Term> DEVICE T ordered_sum(int count, Term term) {
    const auto strand = [&](int first) {
        T sum = 0;
        for (int k = first; k < count; k += 32) sum += term(k);
        return sum;
    };
    const T mine = ON_GPU ? strand(lane()) : 0;
    T total = 0;
    NO_UNROLL for (int k = 0; k < 32; ++k) total += ON_GPU ? from_lane(mine, k) : strand(k);
    return total;
}

}  // namespace cuda_sso
