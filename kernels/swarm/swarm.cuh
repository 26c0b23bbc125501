// The one argument of every swarm kernel, and where everything lies in memory.
//
// sso/continuous/layout.py mirrors the struct. Rows are particle-major and padded to `stride`, a
// multiple of four; the padding is moved like any variable and never scored.
#pragma once

#include "rule.cuh"

struct Swarm {
    // One row each.
    const real *lower, *upper, *width, *shift;
    // A row or a score for each particle of each run.
    real *x, *pbest, *pbest_score;
    real* extra;    // the rule's own arrays, one after another
    real* shifted;  // x - shift; only for a shifted objective that takes the whole point
    // For each run.
    real *gbest, *gbest_score, *history;
    // The staged engine's.
    void* rng_states;
    real* score;
    // The streaming form's: each block's best, and each run's count of finished blocks.
    Candidate* block_best;
    u32* blocks_done;

    u64 seed;
    u32 first_run;
    int runs, pop, dim, stride, history_slots;
    int generation, last_generation;  // a launch does these and all between; 0 is the start
    real common_lower, common_upper, common_width;  // under COMMON_BOUNDS, for every variable
    union {
        Parameters parameters;
        double room_for_parameters[16];
    };
};

DEVICE size_t particle_number(const Swarm& swarm, int run, int particle) {
    return size_t(run) * swarm.pop + particle;
}

DEVICE size_t all_particles(const Swarm& swarm) { return size_t(swarm.runs) * swarm.pop; }

DEVICE real* x_row(const Swarm& swarm, int run, int particle) {
    return swarm.x + particle_number(swarm, run, particle) * swarm.stride;
}

DEVICE real* extra_row(const Swarm& swarm, int array, int run, int particle) {
    const size_t row = array * all_particles(swarm) + particle_number(swarm, run, particle);
    return swarm.extra + row * swarm.stride;
}

// Where a whole-point objective reads its argument.
DEVICE real* point_row(const Swarm& swarm, int run, int particle) {
    return (SHIFTED ? swarm.shifted : swarm.x) +
           particle_number(swarm, run, particle) * swarm.stride;
}

DEVICE real* gbest_row(const Swarm& swarm, int run) {
    return swarm.gbest + size_t(run) * swarm.stride;
}

// If particles read each other's pBest, generations write two copies in turn, so that nobody
// reads a row while it changes.
constexpr bool TWO_PBESTS = Rule::PEERS > 0;

DEVICE size_t pbest_number(const Swarm& swarm, int generation, int run, int particle) {
    const size_t copy = TWO_PBESTS ? generation & 1 : 0;
    return copy * all_particles(swarm) + particle_number(swarm, run, particle);
}

// pBest and its score as `generation` leaves them.
DEVICE real* pbest_row(const Swarm& swarm, int generation, int run, int particle) {
    return swarm.pbest + pbest_number(swarm, generation, run, particle) * swarm.stride;
}

DEVICE real& pbest_score(const Swarm& swarm, int generation, int run, int particle) {
    return swarm.pbest_score[pbest_number(swarm, generation, run, particle)];
}

// History keeps every generation up to 1,024, then every second up to 2,048, and so on. With an
// odd number of slots, each new sample lands on one that the doubled stride has just dropped, so
// nothing is ever moved. sso/continuous/history.py reads it.
constexpr u32 HISTORY_CAPACITY = 1025;

DEVICE void record_history(const Swarm& swarm, int generation, int run, real gbest_score) {
    u32 slot = generation;
    if (slot >= HISTORY_CAPACITY) {
        const u32 stride = 1u << (32 - __clz(slot / HISTORY_CAPACITY));
        if (slot & (stride - 1)) return;
        slot %= HISTORY_CAPACITY;
    }
    swarm.history[size_t(run) * swarm.history_slots + slot] = gbest_score;
}
