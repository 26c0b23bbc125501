// The words of draws.cuh, taken from one cuRAND Philox state for each particle.
//
// A lane copies its particle's state and skips ahead to the words that it needs, so the stored
// state never changes. Without cuRAND's headers, and on a CPU, the state is just the counter.
#pragma once

#include "draws.cuh"

#if defined(__CUDACC__) && !defined(WITHOUT_CURAND) && __has_include(<curand_kernel.h>)
#include <curand_kernel.h>

using RngState = curandStatePhilox4_32_10_t;

DEVICE void seed_state(u64 seed, u32 run, u32 particle, RngState* state) {
    curand_init(seed, u64(run) << 32 | particle, 0, state);
}

// cuRAND counts in single words, which leaves 30 bits for the generation.
DEVICE Words words_from_state(RngState state, u32 generation, u32 position) {
    skipahead(4 * (u64(generation) << 32 | position), &state);
    const uint4 words = curand4(&state);
    return Words{words.x, words.y, words.z, words.w};
}

#else

struct RngState {
    u64 seed;
    u32 run, particle;
};

DEVICE void seed_state(u64 seed, u32 run, u32 particle, RngState* state) {
    *state = RngState{seed, run, particle};
}

DEVICE Words words_from_state(RngState state, u32 generation, u32 position) {
    return philox(state.seed, position, generation, state.particle, state.run);
}

#endif

static_assert(sizeof(RngState) <= 64, "Python allocates 64 bytes for a state");

DEVICE RngState* rng_state(const Swarm& swarm, int run, int particle) {
    return static_cast<RngState*>(swarm.rng_states) + particle_number(swarm, run, particle);
}

struct StateDraws {
    RngState state;
    int generation;

    DEVICE Words operator()(u32 position) const {
        return words_from_state(state, generation, position);
    }
};
