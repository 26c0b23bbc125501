// One entry of a vector of whole numbers takes any other value.
#pragma once

#include "one_entry.cuh"

namespace cuda_sso {

using NewValue = OneEntry::Move;

struct Neighbourhood : OneEntry {
    DEVICE Index size() const { return Index(n) * Index(upper - lower); }

    DEVICE Move at(Index index) const {
        const Index others = upper - lower;
        const int i = int(index / others);
        const Value value = lower + Value(index - i * others);
        return {index, i, value + (value >= x[i])};
    }

    DEVICE int stretch(Move move) const {
        return (move.value < x[move.i] ? x[move.i] : upper + 1) - move.value;
    }

    DEVICE Move along(Move move, int k) const { return {move.index + k, move.i, move.value + k}; }
};

}  // namespace cuda_sso
