// The numbers of a local search. The template defines these first:
//
//     Value    an entry of a solution: int or double
//     Cost     of a solution: long long or double
//     Change   of a cost by one move: Cost, or int where the data allow
//     Index    of a move: u64, or u32 where that is enough on a GPU
#pragma once

#include "../common/portable.cuh"

namespace cuda_sso {

using i64 = long long;

constexpr bool ON_GPU = LANES > 1;

template <class T> constexpr bool IS_WHOLE = T(0.5) == 0;

// Above every cost and change. A whole one leaves space for a sum of two.
template <class T> DEVICE T worst() {
    if constexpr (IS_WHOLE<T>) return T(1) << (8 * sizeof(T) - 2);
    else return T(INFINITY);
}

// A CPU's compiler must see a whole loop to vectorise it, lambdas included.
#if defined(__CUDACC__) || !defined(__OPTIMIZE__)
#define FLATTENED
#else
#define FLATTENED __attribute__((flatten))
#endif

#if defined(__CUDACC__) || defined(__clang__)
#define INDEPENDENT_ITERATIONS
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

DEVICE int count_bits(u32 bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

DEVICE u32 reverse_bits(u32 bits) {
#ifdef __CUDA_ARCH__
    return __brev(bits);
#else
    bits = (bits & 0x55555555u) << 1 | (bits >> 1 & 0x55555555u);
    bits = (bits & 0x33333333u) << 2 | (bits >> 2 & 0x33333333u);
    return __builtin_bswap32((bits & 0x0f0f0f0fu) << 4 | (bits >> 4 & 0x0f0f0f0fu));
#endif
}

}  // namespace cuda_sso
