// The vectors of bits at a Hamming distance of FLIPS, which is 1, 2 or 3. A move is tabu if it
// would flip a bit that was flipped lately.
#pragma once

#include "../encodings/vector.cuh"

namespace cuda_sso {

struct Flip {
    Index index;
    int bit[FLIPS];  // ascending
};

struct Neighbourhood : Encoding {
    using Move = Flip;

    DEVICE Index size() const {
        return FLIPS == 1 ? n : FLIPS == 2 ? pairs_below<Index>(n) : triples_below<Index>(n);
    }

    DEVICE Move at(Index index) const {
        int bits[3] = {int(index)};
        if constexpr (FLIPS == 2) {
            const Pair pair = pair_at(index);
            bits[0] = pair.i, bits[1] = pair.j;
        } else if constexpr (FLIPS == 3) {
            const Triple triple = triple_at(index);
            bits[0] = triple.i, bits[1] = triple.j, bits[2] = triple.k;
        }
        Move move{index};
        UNROLL for (int k = 0; k < FLIPS; ++k) move.bit[k] = bits[k];
        return move;
    }

    DEVICE int stretch(Move move) const {
        return (FLIPS == 1 ? n : move.bit[FLIPS > 1]) - move.bit[0];
    }

    DEVICE Move along(Move move, int k) const {
        move.index += k;
        move.bit[0] += k;
        return move;
    }

    DEVICE void apply(Team& team, Move move) const {
        if (team.rank() != 0) return;
        UNROLL for (int k = 0; k < FLIPS; ++k) x[move.bit[k]] ^= 1;
    }

    DEVICE Index tabu_slots() const { return n; }

    DEVICE bool is_tabu(Move move, const int* until, int step) const {
        bool any = false;
        UNROLL for (int k = 0; k < FLIPS; ++k) any |= step < until[move.bit[k]];
        return any;
    }

    DEVICE void forbid(Move move, int* until, int step) const {
        UNROLL for (int k = 0; k < FLIPS; ++k) until[move.bit[k]] = step;
    }
};

}  // namespace cuda_sso
