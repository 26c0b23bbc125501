// Kicks and crossover for a permutation that is a cycle, in which each entry's successor matters.
#pragma once

#include "permutation.cuh"

namespace cuda_sso {

struct Encoding : Permutation {
    static constexpr int LONGEST_KICKED = 50;

    // Places may pass the end once.
    DEVICE Value& around(int place) const { return x[place < n ? place : place - n]; }

    DEVICE void reverse(int first, int length) const {
        for (int k = 0; k < length / 2; ++k)
            exchange(around(first + k), around(first + length - 1 - k));
    }

    // Two adjacent stretches change places and keep their direction, which no reversal undoes.
    // They are short, so that a few moves can repair a long tour.
    DEVICE void kick(Rng& rng) const {
        if (n < 3) return;
        const int longest = smaller(LONGEST_KICKED, (n - 1) / 2);
        const int first = rng.uniform_int(n);
        const int ahead = 1 + rng.uniform_int(longest), behind = 1 + rng.uniform_int(longest);
        reverse(first, ahead);
        reverse(first + ahead, behind);
        reverse(first, ahead + behind);
    }

    // Order crossover: a stretch stays, and the rest follows it in the mate's order.
    DEVICE void cross(const Value* mate, bool* taken, Rng& rng) const {
        const int first = rng.uniform_int(n), length = 1 + rng.uniform_int(n);
        for (int i = 0; i < n; ++i) taken[i] = false;
        for (int k = 0; k < length; ++k) taken[around(first + k)] = true;
        int from = 0;
        while (mate[from] != around(first + length - 1)) ++from;
        for (int k = length; k < n; ++k) {
            while (taken[mate[from]]) from = from + 1 < n ? from + 1 : 0;
            around(first + k) = mate[from];
            taken[mate[from]] = true;
        }
    }
};

}  // namespace cuda_sso
