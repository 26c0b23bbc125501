// A run's end and its history. Both follow from its standing, so launches may end anywhere.
#pragma once

#include "job.cuh"

constexpr u32 HISTORY_CAPACITY = 1025;

// sso/discrete/outcome.py has their names.
enum Ending { RUNNING, TARGET, OPTIMUM, LOCAL_OPTIMUM, PATIENCE, MAX_EVALS };

DEVICE Ending ending_of(const Job& job, const Standing& run) {
    if (run.generation < 0) return RUNNING;
    if (run.best <= job.target) return TARGET;
    if (run.best <= job.floor) return OPTIMUM;
    if (run.all_stuck) return LOCAL_OPTIMUM;
    return job.patience && run.generation - run.improved_at >= job.patience ? PATIENCE : RUNNING;
}

// As sso/history.py reads it: when the slots are full, every other sample goes.
DEVICE void record_history(const Job& job, int number, const Standing& run) {
    const int generation = run.generation;
    const u32 stride = 1u << (32 - __clz(generation / HISTORY_CAPACITY));
    if (generation % stride == 0)
        job.history[size_t(number) * job.history_slots + generation % HISTORY_CAPACITY] = run.best;
}
