// The types and spellings that let nvcc and a host C++ compiler read the same source.
#pragma once

#include <math.h>
#include <stddef.h>
#include <string.h>

using u32 = unsigned int;
using u64 = unsigned long long;

#ifdef __CUDACC__
#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define KERNEL(max_block) extern "C" __global__ __launch_bounds__(max_block, 1)
#else
#include "host.h"
#endif

template <class T> DEVICE T smaller(T a, T b) { return b < a ? b : a; }
template <class T> DEVICE T larger(T a, T b) { return a < b ? b : a; }

template <class To, class From> DEVICE To same_bits(From from) {
    static_assert(sizeof(To) == sizeof(From), "the two types must have one size");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

constexpr int ceil_log2(int n) { return n <= 1 ? 0 : 1 + ceil_log2((n + 1) / 2); }
