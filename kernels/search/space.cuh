// What every neighbourhood and encoding starts from. A neighbourhood adds:
//
//     Move                         with a member `index`
//     size(), at(index)            a bijection between the indices and the moves
//     stretch(move)                how many moves from this one on `along` can give
//     along(move, k)               at(move.index + k), but cheaper
//     apply(team, move)            changes x; the caller syncs afterwards
//     tabu_slots()                 how many stamps a tabu search needs
//     is_tabu(move, until, step)   a stamp forbids the steps before it
//     forbid(move, until, step)    after the move has been applied
#pragma once

#include "rng.cuh"
#include "loops.cuh"
#include "mappings.cuh"

namespace cuda_sso {

struct Space {
    static constexpr bool IS_SAMPLED = false;  // whether each step sees other moves

    int n;
    Value lower, upper;  // of each entry, both included
    Value* x;
    u32 word;  // random, and new in each step
};

template <class T> DEVICE void exchange(T& a, T& b) {
    const T was_a = a;
    a = b;
    b = was_a;
}

}  // namespace cuda_sso
