// What a problem inherits. Its file defines `struct Problem : Basics`, with at least
//
//     Cost cost() const                            of x
//     Change change(Move move, Change bar) const   of the cost, if the move were made
//
// where the type of `move` selects the neighbourhood. Only a change below `bar` has to be exact:
// for any other, anything from `bar` up will do. Each thread has its own Problem.
#pragma once

#include "job.cuh"
#include "loops.cuh"

using Move = Neighbourhood::Move;

// Hands out a room's bytes, in pieces that begin at multiples of 16.
struct Shelf {
    char* start;
    size_t used = 0;

    template <class T> DEVICE T* take(size_t count) {
        T* const piece = (T*)(start + used);
        used += (count * sizeof(T) + 15) / 16 * 16;
        return piece;
    }
};

// An array of the instance.
template <class T> struct Data {
    const T* values;
    int rows, columns;

    template <class Piece> static DEVICE Piece read(const Piece* address) {
#ifdef __CUDA_ARCH__
        if constexpr (READ_ONLY_DATA) return __ldg(address);
#endif
        return *address;
    }

    DEVICE T operator[](int k) const { return read(values + k); }
    DEVICE T operator()(int row, int column) const { return read(values + row * columns + column); }
};

struct Basics {
    int n;
    const Value* x;
    Cost current;  // the cost of x, within `change`
    Neighbourhood moves;
    const char* data;
    Arrays arrays;
    Shelf shelf;

    // These two are for the initial values of a problem's members.
    template <class T = Cost> DEVICE Data<T> array(int k) const {
        return {(const T*)(data + arrays.at[k].offset), arrays.at[k].rows, arrays.at[k].columns};
    }

    // Memory that the team shares, for whatever makes `change` quick.
    template <class T> DEVICE T* notes(size_t count) { return shelf.take<T>(count); }

    // A problem may replace the rest. The whole team calls the first two, and syncs afterwards.

    // Fills the notes for a new x.
    DEVICE void prepare(Team& team) const {}

    // Mends the notes after x has changed by this move.
    DEVICE void moved(Team& team, Move move) const {}

    // False only if the change cannot be below the bar. A CPU vectorises it, so avoid branches.
    DEVICE bool may_beat(Move move, Change bar) const { return true; }

    // The highest entry that a solution below this cost needs.
    static DEVICE Value highest_value(Cost record) { return worst<Value>(); }
};
