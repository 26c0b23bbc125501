// Pairwise exchange: two entries of a permutation change places. A move is tabu if the same two
// places were exchanged lately.
#pragma once

#include "../encodings/assignment.cuh"

namespace cuda_sso {

struct Swap {
    Index index;
    int i, j;  // i < j
};

struct Neighbourhood : Encoding {
    using Move = Swap;

    DEVICE Index size() const { return pairs_below<Index>(n); }

    DEVICE Move at(Index index) const {
        const Pair pair = pair_at(index);
        return {index, pair.i, pair.j};
    }

    DEVICE int stretch(Move move) const { return move.j - move.i; }
    DEVICE Move along(Move move, int k) const { return {move.index + k, move.i + k, move.j}; }

    DEVICE void apply(Team& team, Move move) const {
        if (team.rank() == 0) exchange(x[move.i], x[move.j]);
    }

    DEVICE Index tabu_slots() const { return size(); }
    DEVICE bool is_tabu(Move move, const int* until, int step) const {
        return step < until[move.index];
    }
    DEVICE void forbid(Move move, int* until, int step) const { until[move.index] = step; }
};

}  // namespace cuda_sso
