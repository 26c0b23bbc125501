// Max-cut, as a user would write it after the tutorial.
#include "pull.cuh"

struct Problem : Basics {
    const Data<Cost> weight = array(0);
    Change* const if_flipped = notes<Change>(n);

    DEVICE void prepare(Team& team) const {
        each(team, n, [&](int i) {
            if_flipped[i] = 0;
            for (int j = 0; j < n; ++j) if_flipped[i] += pull(x[i], x[j], weight(i, j));
        });
    }

    DEVICE void moved(Team& team, Flip made) const { prepare(team); }

    DEVICE Cost cost() const {
        Cost cut = 0;
        for (int i = 0; i < n; ++i)
            for (int j = 0; j < i; ++j) cut += x[i] != x[j] ? weight(i, j) : 0;
        return -cut;
    }

    DEVICE Change change(Flip move, Change bar) const { return if_flipped[move.bit[0]]; }
};
