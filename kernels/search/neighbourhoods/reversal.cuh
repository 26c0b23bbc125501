// 2-opt: the edges that leave places i and j of a tour go, and x[i + 1] to x[j] are reversed.
//
// The stamps are on cities, since edges would need n^2 of them. A move is tabu if it removes an
// edge whose ends were both touched lately.
#pragma once

#include "../encodings/tour.cuh"

namespace cuda_sso {

struct Reversal {
    Index index;
    int i, j;  // i + 1 < j < n
};

struct Neighbourhood : Encoding {
    using Move = Reversal;

    DEVICE Index size() const { return pairs_below<Index>(n - 1); }

    DEVICE Move at(Index index) const {
        const Pair pair = pair_at(index);
        return {index, pair.i, pair.j + 1};
    }

    DEVICE int stretch(Move move) const { return move.j - 1 - move.i; }
    DEVICE Move along(Move move, int k) const { return {move.index + k, move.i + k, move.j}; }

    DEVICE void apply(Team& team, Move move) const {
        const int swaps = (move.j - move.i) / 2;
        each(team, swaps, [&](int k) { exchange(x[move.i + 1 + k], x[move.j - k]); });
    }

    DEVICE Index tabu_slots() const { return n; }

    DEVICE bool is_tabu(Move move, const int* until, int step) const {
        const auto is_new = [&](int place) {
            return step < smaller(until[x[place]], until[around(place + 1)]);
        };
        // Turning the whole tour round leads nowhere, unless it is a gain.
        return move.j - move.i == n - 1 || is_new(move.i) || is_new(move.j);
    }

    DEVICE void forbid(Move move, int* until, int step) const {
        until[x[move.i]] = until[x[move.i + 1]] = step;
        until[x[move.j]] = until[around(move.j + 1)] = step;
    }
};

}  // namespace cuda_sso
