// Simulated binary crossover and polynomial mutation, with bounds as in Deb's own code; a shuffle
// for tournaments; and the moves of a permutation.
#pragma once

#include "fronts.cuh"

namespace variation {

struct Mates {
    int first, second;
    int are_crossed;
};

DEVICE real power(real base, real exponent) { return math::exp(exponent * math::log(base)); }

// How far a child lies from its parents' middle, in halves of their gap. The bound is `space` gaps
// beyond the nearer parent.
DEVICE real spread(real u, real space, real eta) {
    const real reach = u * (2 - power(1 + 2 * space, -eta - 1));
    return power(reach <= 1 ? reach : 1 / (2 - reach), 1 / (eta + 1));
}

// Rows 2n and 2n + 1 of x become the children of mates[n]. Each variable is crossed with a chance
// of one half, and then the children swap it with the same chance.
DEVICE void crossover(Run& run, const Vector<Mates>& mates, double eta) {
    run.each_random((run.pop + 1) / 2, run.dim, [&](int n, int j, Rng& rng) {
        const u32 word = rng.word();
        real a = run.pbest[mates[n].first][j], b = run.pbest[mates[n].second][j];
        const real low = smaller(a, b), high = larger(a, b), gap = high - low;
        if (mates[n].are_crossed && (word & 1) && gap > 0) {
            const real u = (real(int(word >> 9)) + real(0.5)) * real(0x1p-23);
            const real middle = low + gap / 2;
            const real down = middle - gap / 2 * spread(u, (low - run.lower(j)) / gap, real(eta));
            const real up = middle + gap / 2 * spread(u, (run.upper(j) - high) / gap, real(eta));
            a = word & 2 ? down : up, b = word & 2 ? up : down;
        }
        run.x[2 * n][j] = a;
        if (2 * n + 1 < run.pop) run.x[2 * n + 1][j] = b;
    });
}

// On average, it changes so many variables of each row of x, and at most half.
DEVICE void mutate(Run& run, double variables, double eta) {
    const u32 below = u32(smaller(0.5, variables / run.dim) * 0x1p32);
    run.each_random(run.pop, run.dim, [&](int i, int j, Rng& rng) {
        const real width = run.upper(j) - run.lower(j);
        if (rng.word() >= below || width == 0) return;
        const real u = real(rng.uniform()), value = run.x[i][j];
        const bool falls = rng.word() & 1;
        const real space = (falls ? value - run.lower(j) : run.upper(j) - value) / width;
        const real left = power(larger(1 - space, real(0)), real(eta) + 1);
        const real step = 1 - power(u + (1 - u) * left, 1 / (real(eta) + 1));
        run.x[i][j] = value + (falls ? -step : step) * width;
    });
}

// A random order of 0 to size - 1 that needs no array. Each round permutes the numbers below a
// power of two, and the rounds are repeated until the number is within range again.
struct Shuffle {
    u32 size, bits = 1, keys[4];

    DEVICE Shuffle(int size, Rng& rng) : size(size) {
        while (1u << bits < u32(size)) ++bits;
        for (u32& key : keys) key = rng.word();
    }

    DEVICE int operator[](u32 n) const {
        do {
            UNROLL for (u32 key : keys) {
                n = (n * (key >> 8 | 1) + further_word(key, 0)) & ((1u << bits) - 1);
                n ^= n >> (bits + 1) / 2;
            }
        } while (n >= size);
        return int(n);
    }
};

// The entry at `from` of a permutation is taken out, and put back at `to`.
struct Insertion {
    int from, to;

    // Moving an entry one place down is the same as moving its neighbour up, so it is left out.
    static DEVICE int count(int n) { return larger(1, (n - 1) * (n - 1)); }

    static DEVICE Insertion at(int index, int n) {
        if (n < 2) return {0, 0};
        const int row = index / (n - 1), column = index % (n - 1);
        return column >= row ? Insertion{row, column + 1} : Insertion{row + 1, column};
    }

    // Where the entry that comes to this place was.
    DEVICE int source(int place) const {
        if (place == to) return from;
        return place + (from <= place && place < to) - (to < place && place <= from);
    }
};

}  // namespace variation
