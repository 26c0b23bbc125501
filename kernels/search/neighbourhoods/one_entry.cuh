// Moves that give one entry of a vector a new value. One is tabu if that entry changed lately.
#pragma once

#include "../encodings/vector.cuh"

namespace cuda_sso {

struct OneEntry : Encoding {
    struct Move {
        Index index;
        int i;
        Value value;
    };

    DEVICE void apply(Team& team, Move move) const {
        team.sync();  // `at` reads x
        if (team.rank() == 0) x[move.i] = move.value;
    }

    DEVICE Index tabu_slots() const { return n; }
    DEVICE void forbid(Move move, int* until, int step) const { until[move.i] = step; }

    DEVICE bool is_tabu(Move move, const int* until, int step) const {
        return step < until[move.i];
    }
};

}  // namespace cuda_sso
