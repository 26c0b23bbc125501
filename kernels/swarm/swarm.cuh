// The one argument of every swarm kernel, and where everything lies in memory.
//
// sso/continuous/layout.py mirrors the struct. Rows are particle-major and padded to `stride`, a
// multiple of four; the padding may be moved like any variable, but is never scored.
// Under MULTISWARM a run has several swarms, and what an engine calls a run is one of those.
#pragma once

#include "args.cuh"
#include "rule.cuh"

struct Swarm {
    // One row each. `integer` is 1 or 0.
    const real *lower, *upper, *width, *shift, *integer;
    const real* x0;  // the first points of a run's first x0_rows particles
    // A row or a score for each particle of each run.
    real *x, *pbest;
    Score* pbest_score;
    real* extra;  // the rule's own arrays, one after another
    real* seen;   // x as the objective sees it; only under GATHERED and SEEN_DIFFERS
    // For each run.
    real* gbest;
    Score* gbest_score;
    int* improved_at;  // the generation in which gBest last changed
    real *history, *violations;
    // The staged engine's.
    void* rng_states;
    Score* score;
    // The hosted form's: what Python is to score, in rows without padding.
    real* points;
    // The streaming form's: each block's best, and each run's count of finished blocks.
    Candidate* block_best;
    u32* blocks_done;
    // For the blocks that share a run. See group.cuh.
    u64* mailboxes;
    // The sweeping form's: for each particle of a run in flight, whether x was left unwritten.
    bool* x_is_pbest;

    Args args;
    u64 seed;
    RoundKeys round_keys;
    u32 first_run;
    int runs, pop, dim, stride, history_slots, x0_rows;
    int patience;                     // 0 for none
    int generation, last_generation;  // a launch does these and all between; 0 is the start
    int blocks_per_run, particles_per_block;
    int rows_on_chip;    // the sweeping form's: rows of x that a block keeps in shared memory
    float meeting_cost;  // the ahead form's: the time of a meeting, in generations
    real common_lower, common_upper, common_width;  // under COMMON_BOUNDS, for every variable
    real target;                                    // NaN for none
    real equality_tol;
    union {
        Parameters parameters;
        double room_for_parameters[16];
    };

    // For each particle, if the rule selects; `parents` only in the GA's staged engine.
    Candidate* ranking;
    u64* wheel;
    int* parents;
    // Under MULTISWARM: for each whole run, and for each island. See evolution/multiswarm.cu.
    real* run_gbest;
    Score* run_gbest_score;
    int* run_improved_at;
    real *run_history, *outbox;
    Score* outbox_score;
    int* outbox_lock;
    u32 step;                 // which of a phase's launches this is
    int swarms, first_swarm;  // in a run; and the number of the one that is called 0
    int interval, emigrants, neighbours;
    int torus_columns;  // 0 if all islands are neighbours
    int random_emigrants, random_places;
};

DEVICE u32 swarm_number(const Swarm& swarm, int run) { return swarm.first_swarm + run; }

// The whole run that a swarm belongs to, and which of its swarms it is.
DEVICE int run_of(const Swarm& swarm, int run) {
    return MULTISWARM ? swarm_number(swarm, run) / swarm.swarms : run;
}

DEVICE int place_in_run(const Swarm& swarm, int run) {
    return MULTISWARM ? swarm_number(swarm, run) % swarm.swarms : 0;
}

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

// Whether the objective or its constraints need all of a point at once, and whether that is not x.
constexpr bool GATHERED = !OF_TERMS || CONSTRAINT_COUNT > 0, SEEN_DIFFERS = SHIFTED || INTEGERS;

// Where they read it.
DEVICE real* point_row(const Swarm& swarm, int run, int particle) {
    real* const rows = SEEN_DIFFERS ? swarm.seen : swarm.x;
    return nth_row(swarm, rows, particle_number(swarm, run, particle));
}

DEVICE real* gbest_row(const Swarm& swarm, int run) { return nth_row(swarm, swarm.gbest, run); }

DEVICE real* run_best_row(const Swarm& swarm, int whole_run) {
    return nth_row(swarm, MULTISWARM ? swarm.run_gbest : swarm.gbest, whole_run);
}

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

DEVICE Score& pbest_score(const Swarm& swarm, int generation, int run, int particle) {
    return swarm.pbest_score[pbest_number(swarm, generation, run, particle)];
}

DEVICE bool replaces_pbest(Score score, Score old_score) {
    if (Rule::ALWAYS_REPLACE) return true;
    return Rule::TIES_REPLACE ? !better(old_score, score) : better(score, old_score);
}

// History keeps every generation up to 1,024, then every second up to 2,048, and so on. With an
// odd number of slots, each new sample lands on one that the doubled stride has just dropped, so
// nothing is ever moved. sso/history.py reads it.
constexpr u32 HISTORY_CAPACITY = 1025;

DEVICE bool history_keeps(u32 generation) {
    if (generation < HISTORY_CAPACITY) return true;
    const u32 stride = 1u << (32 - __clz(generation / HISTORY_CAPACITY));
    return (generation & (stride - 1)) == 0;
}

DEVICE real history_value(Score score) {
    return feasible(score) ? value_of(score) : real(INFINITY);
}

DEVICE void record_history(const Swarm& swarm, int generation, int run, Score gbest_score) {
    u32 slot = generation;
    if (slot >= HISTORY_CAPACITY) {
        if (!history_keeps(slot)) return;
        slot %= HISTORY_CAPACITY;
    }
    swarm.history[size_t(run) * swarm.history_slots + slot] = history_value(gbest_score);
}
