// The shared-memory tree that finds a block's best particle.
#pragma once

#include "score.cuh"

struct Candidate {
    Score score;
    int particle;
};

// Loses to every particle.
DEVICE Candidate nobody() { return Candidate{make_score(NAN, NAN), 0x7fffffff}; }

// A tie goes to the lower index, so the order of the comparisons never matters.
DEVICE bool wins(Candidate a, Candidate b) {
    return better(a.score, b.score) || (!better(b.score, a.score) && a.particle < b.particle);
}

DEVICE Candidate best_of(Candidate a, Candidate b) { return wins(b, a) ? b : a; }

using Choice = Candidate (*)(Candidate, Candidate);

namespace cuda_sso {

// Every thread of the block brings a candidate and gets the one that `choose` prefers. Any block
// size works: in each round the upper half of the survivors folds onto the lower half. On the cpu
// back end a block is one thread, so the loop never runs and an edit of it changes nothing; use
// backend="emulator" to try one without a GPU.
DEVICE Candidate chosen_in_block(Candidate mine, Choice choose) {
    __shared__ Candidate tree[MAX_BLOCK];
    const int thread = threadIdx.x;
    tree[thread] = mine;
    __syncthreads();
    for (int survivors = blockDim.x; survivors > 1;) {
        const int half = (survivors + 1) / 2;
        if (thread + half < survivors) tree[thread] = choose(tree[thread], tree[thread + half]);
        survivors = half;
        __syncthreads();
    }
    const Candidate best = tree[0];
    __syncthreads();  // the next call reuses the tree
    return best;
}

}  // namespace cuda_sso

// The tree lies outside this template, since two of them can exceed a block's shared memory.
template <Choice CHOOSE = best_of> DEVICE Candidate best_in_block(Candidate mine) {
    return cuda_sso::chosen_in_block(mine, CHOOSE);
}
