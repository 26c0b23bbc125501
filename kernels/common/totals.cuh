// Sums and products over the variables, in the one order that every engine follows.
//
// The order is a balanced tree over adjacent terms, padded to a power of two:
// ((t0 + t1) + (t2 + t3)) + ... Any power-of-two split among lanes or vectors gives its bits.
#pragma once

#include "portable.cuh"

// What an objective's term returns when it needs more than one sum: the sums, then the products.
template <int SUMS, int PRODUCTS = 0> struct Totals {
    static constexpr int COUNT = SUMS + PRODUCTS;
    real value[COUNT];

    DEVICE real operator[](int k) const { return value[k]; }

    // Padding changes no bit. For a sum that takes -0, because -0 + 0 is +0.
    static DEVICE real neutral(int k) { return k < SUMS ? real(-0.0) : real(1); }
    static DEVICE real join(int k, real a, real b) { return k < SUMS ? a + b : a * b; }

    static DEVICE Totals neutral() {
        Totals padding;
        UNROLL for (int k = 0; k < COUNT; ++k) padding.value[k] = neutral(k);
        return padding;
    }
};

template <class T> DEVICE T join(T a, const T& b) {
    UNROLL for (int k = 0; k < T::COUNT; ++k) a.value[k] = T::join(k, a.value[k], b.value[k]);
    return a;
}

// The tree over up to 2^LEVELS equal subtrees that arrive in order. It works as a binary counter:
// pending[level] holds a finished subtree wherever that bit of the count is set.
template <class T, int LEVELS> struct RunningTree {
    T pending[LEVELS + 1];

    DEVICE void add(int count_so_far, T subtree) {
        bool carry = true;
        UNROLL for (int level = 0; level <= LEVELS; ++level) {
            if (!carry) continue;
            carry = count_so_far >> level & 1;
            if (carry) subtree = join(pending[level], subtree);
            else pending[level] = subtree;
        }
    }

    DEVICE T total(int count) const {
        T result = T::neutral();
        UNROLL for (int level = 0; level <= LEVELS; ++level)
            if (count >> level & 1) result = join(pending[level], result);
        return result;
    }
};

// The tree over SPAN adjacent values, for each of `rows` rows that lie end to end: the form that
// a CPU vectorises. `values` holds at most CAPACITY numbers, and gives totals[row] for part k of T.
template <class T, int SPAN, int CAPACITY>
DEVICE void join_rows(int k, const real* values, int rows, real* totals) {
    if constexpr (SPAN == 1) {
        for (int row = 0; row < rows; ++row) totals[row] = values[row];
    } else {
        real pairs[CAPACITY / 2];
        for (int j = 0; j < rows * (SPAN / 2); ++j)
            pairs[j] = T::join(k, values[2 * j], values[2 * j + 1]);
        join_rows<T, SPAN / 2, CAPACITY / 2>(k, pairs, rows, totals);
    }
}
