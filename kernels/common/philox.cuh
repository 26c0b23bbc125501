// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011): four random words from a counter.
//
// It has no state, so any thread can compute any draw. The words are those of cuRAND's
// curandStatePhilox4_32_10_t at the same key and counter.
#pragma once

#include "portable.cuh"

struct Words { u32 word[4]; };

DEVICE u64 wide_product(u32 a, u32 b) {
#ifdef __CUDA_ARCH__
    // Left to itself, nvcc 13 follows each of these products with an addition of zero.
    u64 product;
    asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
    return product;
#else
    return u64(a) * b;
#endif
}

DEVICE Words philox(u64 key, u32 c0, u32 c1, u32 c2, u32 c3) {
    u32 k0 = u32(key), k1 = u32(key >> 32);
    UNROLL for (int round = 0; round < 10; ++round) {
        const u64 product0 = wide_product(c0, 0xD2511F53u);
        const u64 product2 = wide_product(c2, 0xCD9E8D57u);
        c0 = u32(product2 >> 32) ^ c1 ^ k0;
        c1 = u32(product2);
        c2 = u32(product0 >> 32) ^ c3 ^ k1;
        c3 = u32(product0);
        k0 += 0x9E3779B9u;
        k1 += 0xBB67AE85u;
    }
    return Words{c0, c1, c2, c3};
}

// In [0, 1): it can return 0, and never 1. Float32 takes the top 24 bits, float64 all 32.
DEVICE real uniform(u32 word) {
    return sizeof(real) == 4 ? real(int(word >> 8)) * real(0x1p-24) : real(word) * real(0x1p-32);
}
