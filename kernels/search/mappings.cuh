// From an index to a pair or a triple, exactly.
//
// Pairs i < j are numbered C(j, 2) + i, and triples i < j < k are numbered C(k, 3) + C(j, 2) + i.
// A root only guesses the largest member, to within one, and whole numbers then correct the guess.
// Neither needs the size of the solution. A u32 index is below 2^30, and a u64 below 2^60.
#pragma once

#include "types.cuh"

namespace cuda_sso {

struct Pair { int i, j; };
struct Triple { int i, j, k; };

template <class Whole> DEVICE Whole pairs_below(int j) { return Whole(j) * Whole(j - 1) / 2; }

template <class Whole> DEVICE Whole triples_below(int k) {
    return pairs_below<Whole>(k) * Whole(k - 2) / 3;
}

DEVICE int guess_root(u64 square) { return int(sqrt(double(square))); }

DEVICE int guess_root(u32 square) {
#ifdef __CUDA_ARCH__
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(float(square)));
    return int(root);
#else
    return int(sqrtf(float(square)));
#endif
}

template <class Whole> DEVICE Pair pair_at(Whole index) {
    // Twice the index is from j (j - 1) to j (j + 1) - 2, so its root is within a half of j.
    int j = guess_root(2 * index);
    j += pairs_below<Whole>(j + 1) <= index;
    return {int(index - pairs_below<Whole>(j)), j};
}

template <class Whole> DEVICE Triple triple_at(Whole index) {
    // Six times the index is from (k - 1)^3 - (k - 1) to below k^3, so the root is k - 2 to k.
    int k = int(sizeof(Whole) == 4 ? cbrtf(6 * float(index)) : cbrt(6 * double(index))) + 1;
    k += triples_below<Whole>(k + 1) <= index;
    k -= triples_below<Whole>(k) > index;
    const Pair pair = pair_at(index - triples_below<Whole>(k));
    return {pair.i, pair.j, k};
}

}  // namespace cuda_sso
