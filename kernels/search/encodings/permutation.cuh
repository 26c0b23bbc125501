// What assignments and tours share. One thread runs each operator.
#pragma once

#include "../space.cuh"

namespace cuda_sso {

struct Permutation : Space {
    // Fisher and Yates's shuffle.
    DEVICE void randomise(Rng& rng) const {
        for (int i = 0; i < n; ++i) {
            x[i] = i;
            exchange(x[i], x[rng.uniform_int(i + 1)]);
        }
    }
};

}  // namespace cuda_sso
