// Why a run stops, and its history. Both follow from its status, so launches may end anywhere.
#pragma once

#include "job.cuh"

namespace cuda_sso {

constexpr u32 HISTORY_CAPACITY = 1025;

// In the order of STOP_REASONS in sso/result.py.
enum StopReason { RUNNING, TARGET, OPTIMUM, LOCAL_OPTIMUM, PATIENCE, MAX_EVALS };

DEVICE StopReason stop_reason(const Job& job, const RunStatus& run) {
    if (run.generation < 0) return RUNNING;
    if (run.best <= job.target) return TARGET;
    if (run.best <= job.floor) return OPTIMUM;
    if (run.all_stuck) return LOCAL_OPTIMUM;
    return job.patience && run.generation - run.improved_at >= job.patience ? PATIENCE : RUNNING;
}

// As sso/result.py reads it: when the slots are full, every other sample goes.
DEVICE void record_history(const Job& job, int number, const RunStatus& run) {
    const int generation = run.generation;
    const u32 stride = 1u << (32 - __clz(generation / HISTORY_CAPACITY));
    if (generation % stride == 0)
        job.history[size_t(number) * job.history_slots + generation % HISTORY_CAPACITY] = run.best;
}

}  // namespace cuda_sso
