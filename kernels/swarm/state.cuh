// Where a swarm's rows and scores lie in memory.
//
// `struct Swarm`, the one argument of every kernel, is generated from sso/continuous/state.py, and
// `sso render` shows it. Rows are particle-major and padded to `stride`, a multiple of four; the
// padding may be moved like any variable, but is never scored. Under MULTISWARM a run has several
// swarms, and what an engine calls a run is one of those.
#pragma once

#include "../evaluate/objective.cuh"
#include "rule.cuh"

namespace cuda_sso {

// The particle that a team works on. A team beyond the last particle shadows that one, so that it
// can join the warp's shuffles, but it touches none of the particle's memory.
struct ParticleSlot {
    int run, particle;
    bool active;
};

DEVICE u32 swarm_number(const Swarm& swarm, int run) { return swarm.first_swarm + run; }

// The whole run that a swarm belongs to, and which of its swarms it is.
DEVICE int run_of(const Swarm& swarm, int run) {
    return MULTISWARM ? swarm_number(swarm, run) / swarm.swarms : run;
}

DEVICE int place_in_run(const Swarm& swarm, int run) {
    return MULTISWARM ? swarm_number(swarm, run) % swarm.swarms : 0;
}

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

// Where the objective reads a whole point.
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
// nothing is ever moved. sso/result.py reads it.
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

// Gives Python variable i of the nth particle of all runs, in rows without padding.
DEVICE void show_variable(const Swarm& swarm, real* points, u32 n, int i) {
    const real x = nth_row(swarm, swarm.x, n)[i];
    points[size_t(n) * swarm.dim + i] = as_seen(x, INTEGERS ? swarm.integer[i] : 0, 0);
}

}  // namespace cuda_sso
