// The one argument of every swarm kernel, and where everything lies in memory.
//
// sso/continuous/layout.py mirrors the struct. Rows are particle-major and padded to `stride`, a
// multiple of four; the padding may be moved like any variable, but is never scored.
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
    // For the blocks that share a run. See group.cuh.
    u64* mailboxes;
    // The sweeping form's: for each particle of a run in flight, whether x was left unwritten.
    bool* x_is_pbest;

    u64 seed;
    RoundKeys round_keys;
    u32 first_run;
    int runs, pop, dim, stride, history_slots;
    int generation, last_generation;  // a launch does these and all between; 0 is the start
    int blocks_per_run, particles_per_block;
    int rows_on_chip;    // the sweeping form's: rows of x that a block keeps in shared memory
    float meeting_cost;  // the ahead form's: the time of a meeting, in generations
    real common_lower, common_upper, common_width;  // under COMMON_BOUNDS, for every variable
    union {
        Parameters parameters;
        double room_for_parameters[16];
    };
};

// A form that holds short rows in registers has their length compiled in, and skips the padding.
DEVICE int dim_of(const Swarm& swarm) { return KNOWN_DIM ? KNOWN_DIM : swarm.dim; }

// A call has at most 2^30 particles, so rows are counted in 32 bits, and elements in 64.
DEVICE u32 particle_number(const Swarm& swarm, int run, int particle) {
    return u32(run) * swarm.pop + particle;
}

DEVICE u32 all_particles(const Swarm& swarm) { return u32(swarm.runs) * swarm.pop; }

DEVICE real* nth_row(const Swarm& swarm, real* rows, u32 n) {
    return rows + size_t(n) * u32(swarm.stride);
}

DEVICE real* x_row(const Swarm& swarm, int run, int particle) {
    return nth_row(swarm, swarm.x, particle_number(swarm, run, particle));
}

DEVICE real* extra_row(const Swarm& swarm, int array, int run, int particle) {
    const u32 row = array * all_particles(swarm) + particle_number(swarm, run, particle);
    return nth_row(swarm, swarm.extra, row);
}

// Where a whole-point objective reads its argument.
DEVICE real* point_row(const Swarm& swarm, int run, int particle) {
    return nth_row(swarm, SHIFTED ? swarm.shifted : swarm.x, particle_number(swarm, run, particle));
}

DEVICE real* gbest_row(const Swarm& swarm, int run) { return nth_row(swarm, swarm.gbest, run); }

// If particles read each other's pBest, generations write two copies in turn, so that nobody
// reads a row while it changes.
constexpr bool TWO_PBESTS = Rule::PEERS > 0;

DEVICE u32 pbest_number(const Swarm& swarm, int generation, int run, int particle) {
    const u32 copy = TWO_PBESTS ? generation & 1 : 0;
    return copy * all_particles(swarm) + particle_number(swarm, run, particle);
}

// pBest and its score as `generation` leaves them.
DEVICE real* pbest_row(const Swarm& swarm, int generation, int run, int particle) {
    return nth_row(swarm, swarm.pbest, pbest_number(swarm, generation, run, particle));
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
