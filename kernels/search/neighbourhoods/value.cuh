// One entry of a vector of whole numbers takes any other value. A move is tabu if that entry
// changed lately.
#pragma once

#include "../encodings/vector.cuh"

struct NewValue {
    Index index;
    int i;
    Value value;
};

struct Neighbourhood : Encoding {
    using Move = NewValue;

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

    DEVICE void apply(Team& team, Move move) const {
        team.sync();  // `at` reads x
        if (team.rank() == 0) x[move.i] = move.value;
    }

    DEVICE Index tabu_slots() const { return n; }
    DEVICE bool is_tabu(Move move, const int* until, int step) const { return step < until[move.i]; }
    DEVICE void forbid(Move move, int* until, int step) const { until[move.i] = step; }
};
