// A barrier that finds the best of the blocks' candidates, if a score is one float.
//
// A score and its particle then fit in one word, so an atomic maximum does the comparing, and one
// thread of each block watches one address. Three pairs of a count and a best take turns, so that
// the next can be cleared while a slow block still reads the last.
// Limits: all blocks must run at once, and their 12 words start as zeros.
#pragma once

#include "../../../common/best.cuh"
#include "../../../common/cooperative.cuh"

namespace cuda_sso {

struct AtomicBarrier {
    u64* words;
    u32 blocks, rank, passed;

    // Thread 0 brings the block's candidate, or nobody(), and all threads get the best. They also
    // see what all blocks wrote before their last __syncthreads().
    template <class Meanwhile> DEVICE Candidate best_of_all(Candidate mine, Meanwhile meanwhile) {
        __shared__ u64 best;
        u64 *const pair = words + 4 * (passed % 3), *const next = words + 4 * ((passed + 1) % 3);
        if (threadIdx.x == 0) {
            if (rank == 0) publish(next, 0), publish(next + 1, 0);
            if (mine.particle != nobody().particle) raise_word(pair + 1, packed(mine));
            release_to_blocks();
            add_to_word(pair, 1);
        }
        meanwhile();
        if (threadIdx.x == 0) {
            u64 count, highest;
            while (peek_pair(pair, count, highest), count < blocks) keep_waiting();
            acquire_from_blocks();
            best = highest;
        }
        __syncthreads();
        return unpacked(best);
    }

  private:
    static constexpr u32 SIGN = 1u << 31;

    // The candidate that `wins` has the higher word, and 0 is nobody(). Zeros of either sign tie,
    // as do all NaNs, so the sign goes below the particle.
    static DEVICE u64 packed(Candidate candidate) {
        const float value = value_of(candidate.score);
        const u32 bits = same_bits<u32>(value), size = value == value ? bits & ~SIGN : ~SIGN;
        const u32 order = value < 0 ? SIGN - size : SIGN + size;
        return ~(u64(order) << 32 | u32(candidate.particle) << 1 | bits >> 31);
    }

    static DEVICE Candidate unpacked(u64 word) {
        const u32 order = ~word >> 32, low = u32(~word);
        const u32 size = order < SIGN ? SIGN - order : order - SIGN;
        return Candidate{make_score(same_bits<float>(low << 31 | size), 0), int(low >> 1)};
    }
};

}  // namespace cuda_sso
