// What assignments and tours share. One thread runs each operator.
#pragma once

#include "../space.cuh"

struct Permutation : Space {
    // Fisher and Yates's shuffle.
    DEVICE void randomise(Dice& dice) const {
        for (int i = 0; i < n; ++i) {
            x[i] = i;
            exchange(x[i], x[dice.roll(i + 1)]);
        }
    }
};
