// Philox on a CPU, for many counters that differ in their first and third words.
//
// x86 multiplies the low halves of 64-bit lanes. A compiler that vectorises the scalar code packs
// and unpacks them in every round; here each word stays in a lane of its own.
#pragma once

#include "philox.cuh"

namespace cuda_sso {

#ifdef __AVX2__

#ifdef __AVX512F__
constexpr int PHILOX_BATCH = 8;
#else
constexpr int PHILOX_BATCH = 4;
#endif

// The high halves hold leftovers, which nothing reads.
struct WordLanes {
    using Vector = u64 __attribute__((vector_size(8 * PHILOX_BATCH)));
    Vector lanes;

    static DEVICE WordLanes all(u32 word) { return {Vector{} + word}; }

    static DEVICE WordLanes load(const u64* offsets, u32 base) {
        Vector lanes;
        memcpy(&lanes, offsets, sizeof lanes);
        return {lanes + base};
    }

    DEVICE WordLanes operator^(WordLanes other) const { return {lanes ^ other.lanes}; }
    DEVICE WordLanes operator^(u32 word) const { return {lanes ^ u64(word)}; }
};

DEVICE Product<WordLanes> multiply(WordLanes a, u32 b) {
    WordLanes::Vector product;
    asm("vpmuludq %2, %1, %0" : "=v"(product) : "v"(a.lanes), "v"(WordLanes::all(b).lanes));
    return {WordLanes{product >> 32}, WordLanes{product}};
}

#endif

// Counter j is (c0 + offsets0[j], c1, c2 + offsets2[j], c3), and its words go to words[4 * j].
template <int COUNT>
DEVICE void philox_batch(const RoundKeys& keys, u32 c0, u32 c1, u32 c2, u32 c3,
                         const u64* offsets0, const u64* offsets2, u32* __restrict words) {
#ifdef __AVX2__
    alignas(64) u64 halves[2][COUNT];
    UNROLL for (int j = 0; j < COUNT; j += PHILOX_BATCH) {
        WordLanes c[4] = {WordLanes::load(offsets0 + j, c0), WordLanes::all(c1),
                          WordLanes::load(offsets2 + j, c2), WordLanes::all(c3)};
        philox_rounds(keys, c);
        UNROLL for (int half = 0; half < 2; ++half) {
            const auto joined = (c[2 * half].lanes & 0xffffffffu) | c[2 * half + 1].lanes << 32;
            memcpy(halves[half] + j, &joined, sizeof joined);
        }
    }
    // Not memcpy: under _FORTIFY_SOURCE=3, which Ubuntu sets, each of these would be a call.
    using Pair = u64 __attribute__((may_alias, aligned(4)));
    Pair* const pairs = reinterpret_cast<Pair*>(words);
    for (int j = 0; j < COUNT; ++j) pairs[2 * j] = halves[0][j], pairs[2 * j + 1] = halves[1][j];
#else
    for (int j = 0; j < COUNT; ++j) {
        const Words drawn = philox(keys, c0 + u32(offsets0[j]), c1, c2 + u32(offsets2[j]), c3);
        UNROLL for (int k = 0; k < 4; ++k) words[4 * j + k] = drawn.word[k];
    }
#endif
}

}  // namespace cuda_sso
