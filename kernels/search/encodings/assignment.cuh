// Kicks and crossover for a permutation in which each entry's place matters.
#pragma once

#include "permutation.cuh"

namespace cuda_sso {

struct Encoding : Permutation {
    DEVICE void kick(Rng& rng) const {
        if (n < 2) return;
        int i, j;
        rng.two_distinct(n, i, j);
        exchange(x[i], x[j]);
    }

    // Each place takes a random parent's entry, or the other's if that one is used. What is left
    // fills the gaps. So the child has all that its parents agree on.
    DEVICE void cross(const Value* mate, bool* taken, Rng& rng) const {
        constexpr Value GAP = -1;
        for (int i = 0; i < n; ++i) taken[i] = false;
        const u32 bits = rng.word();
        for (int left = n, i = rng.uniform_int(n); left > 0; --left, i = i + 1 < n ? i + 1 : 0) {
            Value first = x[i], second = mate[i];
            if (further_word(bits, i) & 1) exchange(first, second);
            x[i] = !taken[first] ? first : !taken[second] ? second : GAP;
            if (x[i] != GAP) taken[x[i]] = true;
        }
        Value unused = rng.uniform_int(n);
        for (int i = 0; i < n; ++i) {
            if (x[i] != GAP) continue;
            while (taken[unused]) unused = unused + 1 < n ? unused + 1 : 0;
            x[i] = unused;
            taken[unused] = true;
        }
    }
};

}  // namespace cuda_sso
