// Loops that a team shares out. No iteration may depend on another.
//
// A GPU's thread takes every size()-th index, so a launch of any size covers a loop of any length.
// A CPU's thread takes one range, in plain loops that its compiler can vectorise.
#pragma once

#include "types.cuh"

namespace cuda_sso {

template <class Whole> struct Share { Whole first, end; };

template <class Whole, class AnyTeam> DEVICE Share<Whole> share_of(const AnyTeam& team, Whole all) {
    const Whole each = (all + team.size() - 1) / team.size(), first = each * team.rank();
    return {smaller(first, all), smaller<Whole>(first + each, all)};
}

// Calls body(k) for k from 0 to count - 1.
template <class AnyTeam, class Whole, class Body>
DEVICE void each(const AnyTeam& team, Whole count, Body body) {
    if constexpr (ON_GPU) {
        NO_UNROLL for (Whole k = team.rank(); k < count; k += team.size()) body(k);
    } else {
        const Share<Whole> share = share_of(team, count);
        INDEPENDENT_ITERATIONS for (Whole k = share.first; k < share.end; ++k) body(k);
    }
}

template <class AnyTeam, class T, class Whole>
DEVICE void copy(const AnyTeam& team, T* to, const T* from, Whole count) {
    each(team, count, [&](Whole k) { to[k] = from[k]; });
}

// For a CPU: calls body(move, length) for stretches of moves that `along` gives.
template <class AnyTeam, class Moves, class Body>
DEVICE void each_stretch(const AnyTeam& team, const Moves& moves, int longest, Body body) {
    const Share<Index> share = share_of(team, moves.size());
    for (Index index = share.first; index < share.end;) {
        const auto move = moves.at(index);
        const int length = int(smaller<Index>(smaller(moves.stretch(move), longest),
                                              share.end - index));
        body(move, length);
        index += length;
    }
}

// Calls body(move) for every move of a neighbourhood.
template <class AnyTeam, class Moves, class Body>
DEVICE void each_move(const AnyTeam& team, const Moves& moves, Body body) {
    if constexpr (ON_GPU) {
        each(team, moves.size(), [&](Index index) { body(moves.at(index)); });
    } else {
        each_stretch(team, moves, 1 << 30, [&](auto move, int length) {
            INDEPENDENT_ITERATIONS for (int k = 0; k < length; ++k) body(moves.along(move, k));
        });
    }
}

}  // namespace cuda_sso
