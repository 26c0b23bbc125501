// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011): four random words from a counter.
//
// It has no state, so any thread can compute any draw. The words are those of cuRAND's
// curandStatePhilox4_32_10_t at the same key and counter.
#pragma once

#include "portable.cuh"

struct Words { u32 word[4]; };

// The key as each round uses it. In a kernel's argument, these cost no register or instruction.
struct RoundKeys { u32 word[10][2]; };

template <class Word> struct Product { Word high, low; };

DEVICE Product<u32> multiply(u32 a, u32 b) {
#ifdef __CUDA_ARCH__
    // Left to itself, nvcc 13 follows each of these products with an addition of zero.
    u64 product;
    asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
#else
    const u64 product = u64(a) * b;
#endif
    return {u32(product >> 32), u32(product)};
}

// Turns a counter into its words. Word is u32, or a CPU's vector of them.
template <class Word>
DEVICE void philox_rounds(const RoundKeys& keys, Word (&c)[4], int round = 0) {
    UNROLL for (; round < 10; ++round) {
        const Product<Word> product0 = multiply(c[0], 0xD2511F53u);
        const Product<Word> product2 = multiply(c[2], 0xCD9E8D57u);
        c[0] = product2.high ^ (c[1] ^ keys.word[round][0]);
        c[1] = product2.low;
        c[2] = product0.high ^ (c[3] ^ keys.word[round][1]);
        c[3] = product0.low;
    }
}

DEVICE Words philox(const RoundKeys& keys, u32 c0, u32 c1, u32 c2, u32 c3) {
    Words words{c0, c1, c2, c3};
    philox_rounds(keys, words.word);
    return words;
}

namespace cuda_sso {

DEVICE RoundKeys round_keys_of(u64 key) {
    RoundKeys keys;
    UNROLL for (u32 round = 0; round < 10; ++round) {
        keys.word[round][0] = u32(key) + round * 0x9E3779B9u;
        keys.word[round][1] = u32(key >> 32) + round * 0xBB67AE85u;
    }
    return keys;
}

}  // namespace cuda_sso

DEVICE Words philox(u64 key, u32 c0, u32 c1, u32 c2, u32 c3) {
    return philox(cuda_sso::round_keys_of(key), c0, c1, c2, c3);
}

// A whole number from 0 to count - 1, or 0 if count is 0.
DEVICE int below(u32 word, int count) { return int(multiply(word, u32(count)).high); }

// Spreads any long range of words evenly over the top bits, so that a word which was compared with
// a threshold can give a value too. The multiplier is 2^32 over the golden ratio.
DEVICE u32 spread(u32 word) { return word * 0x9E3779B9u; }

// The nth of any number of words that a random one stands for, by MurmurHash3's finaliser.
DEVICE u32 further_word(u32 word, int n) {
    word += spread(n);
    word = (word ^ word >> 16) * 0x85EBCA6Bu;
    word = (word ^ word >> 13) * 0xC2B2AE35u;
    return word ^ word >> 16;
}

// In [0, 1): it can return 0, and never 1. Float32 takes the top 24 bits, float64 all 32.
DEVICE real uniform(u32 word) {
    return sizeof(real) == 4 ? real(int(word >> 8)) * real(0x1p-24) : real(word) * real(0x1p-32);
}
