// What the lanes of one warp do together, for a team's loops and sorts.
#pragma once

#include "../../common/portable.cuh"

// For a loop in one thread whose loads should overlap.
#ifdef __CUDACC__
#define UNROLL_BY_4 _Pragma("unroll 4")
#else
#define UNROLL_BY_4
#endif

namespace cuda_sso {

// Exact up to 1,024, in a fraction of the time that a GPU takes to divide integers.
DEVICE int small_quotient(int dividend, int divisor) {
#if defined(__CUDACC__) && !GRID_TEAM
    return int(__fdividef(dividend + 0.5f, divisor));
#else
    return dividend / divisor;
#endif
}

template <class T> DEVICE T from_lane_across(int distance, T mine) {
    struct Pieces { u32 piece[sizeof(T) / 4]; } pieces = same_bits<Pieces>(mine);
    UNROLL for (int k = 0; k < int(sizeof(T) / 4); ++k)
        pieces.piece[k] = __shfl_xor_sync(0xffffffffu, pieces.piece[k], distance, 32);
    return same_bits<T>(pieces);
}

// Terms i, i + 32, ... are joined in turn, and then those strands as a balanced tree. A warp
// does all of that, and each of its lanes gets the result.
template <class T, class Term, class Join>
DEVICE T joined(int count, T neutral, Term term, Join join) {
    if constexpr (WARP == 1) {
        T strands[32];
        for (int i = 0; i < 32; ++i) strands[i] = neutral;
        NO_UNROLL for (int first = 0; first < count; first += 32)
            for (int i = 0; i < smaller(32, count - first); ++i)
                strands[i] = join(strands[i], term(first + i));
        for (int left = smaller(count, 32); left > 1; left = (left + 1) / 2) {
            NO_UNROLL for (int i = 0; i < left / 2; ++i)
                strands[i] = join(strands[2 * i], strands[2 * i + 1]);
            if (left % 2) strands[left / 2] = strands[left - 1];
        }
        return strands[0];
    } else {
        const int lane = threadIdx.x % 32;
        T mine = neutral;
        NO_UNROLL for (int i = lane; i < count; i += 32) mine = join(mine, term(i));
        UNROLL for (int distance = 1; distance < 32; distance *= 2) {
            const T theirs = from_lane_across(distance, mine);
            mine = lane & distance ? join(theirs, mine) : join(mine, theirs);
        }
        return mine;
    }
}

}  // namespace cuda_sso
