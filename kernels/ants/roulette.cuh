// Two ways for a warp to pick one of up to 32 slots by weight, with a lane for each slot.
//
// Weights are whole numbers below 2^27, so their sums are exact in any order. A slot of weight 0 is
// never picked, and if all are 0 the answer is -1.
#pragma once

#include "../common/philox.cuh"
#include "warp.cuh"

namespace cuda_sso {

constexpr int MOST_SLOTS = 32;
constexpr float HEAVIEST = 1 << 26;

// The classic wheel, by a prefix sum: a slot's chance is its share of the weight.
template <class Weight> DEVICE int prefix_roulette(int slots, u32 word, Weight weight) {
    if constexpr (ON_GPU) {
        u32 sum = lane() < slots ? weight(lane()) : 0;
        UNROLL for (int distance = 1; distance < LANES; distance *= 2) {
            const u32 earlier = from_lane(sum, (lane() - distance) & (LANES - 1));
            if (lane() >= distance) sum += earlier;
        }
        const u32 beyond = ballot(sum > multiply(word, from_lane(sum, LANES - 1)).high);
        return beyond ? lowest_bit(beyond) : -1;
    } else {
        u32 sums[MOST_SLOTS], sum = 0;
        for (int slot = 0; slot < slots; ++slot) sums[slot] = sum += weight(slot);
        const u32 ball = multiply(word, sum).high;
        int passed = 0;
        for (int slot = 0; slot < slots; ++slot) passed += sums[slot] <= ball;
        return sum ? passed : -1;
    }
}

// I-Roulette (Cecilia et al.): the largest of each weight times its own uniform number. It
// favours heavy slots more than in proportion.
template <class Weight> DEVICE int independent_roulette(int slots, u32 word, Weight weight) {
    u32 best = 0;  // a score, and below it the slot, so that a tie goes to the lowest
    for (int slot = lane(); slot < slots; slot += LANES) {
        const u32 its_weight = weight(slot);
        const u32 score = below(further_word(word, slot), its_weight) + (its_weight != 0);
        best = larger(best, score * MOST_SLOTS + (MOST_SLOTS - 1 - slot));
    }
    best = largest_of_lanes(best);
    return best < MOST_SLOTS ? -1 : MOST_SLOTS - 1 - int(best % MOST_SLOTS);
}

template <class Weight> DEVICE int spin(bool independent, int slots, u32 word, Weight weight) {
    return independent ? independent_roulette(slots, word, weight)
                       : prefix_roulette(slots, word, weight);
}

}  // namespace cuda_sso
