// When a run ends. It follows from the run's standing, so launches may end anywhere.
#pragma once

#include "room.cuh"

// sso/discrete/outcome.py has their names.
enum Ending { RUNNING, TARGET, OPTIMUM, LOCAL_OPTIMUM, PATIENCE, MAX_EVALS };

DEVICE Ending ending_of(const Job& job, const Standing& run) {
    if (run.generation < 0) return RUNNING;
    if (run.best <= job.target) return TARGET;
    if (run.best <= job.floor) return OPTIMUM;
    if (run.all_stuck) return LOCAL_OPTIMUM;
    return job.patience && run.generation - run.improved_at >= job.patience ? PATIENCE : RUNNING;
}

DEVICE bool does_generation(const Job& job, const Standing& run) {
    return run.generation == job.generation - 1 && ending_of(job, run) == RUNNING;
}

DEVICE int steps_wanted(const Job& job, const Standing& run) {
    return run.generation < 0 ? 0 : job.steps;
}

// For each walk of the run's next generation, within max_evals. It is -1 if they cannot start.
DEVICE int steps_allowed(const Job& job, const Standing& run) {
    const i64 for_each = (job.max_evals - run.evaluations) / searches_in(job, run.generation + 1);
    if (for_each < 1) return -1;
    const i64 moves = larger<i64>(moves_for(job, run.best).size(), 1);
    return int(smaller<i64>((for_each - 1) / moves, steps_wanted(job, run)));
}

DEVICE bool is_cut_short(const Job& job, const Standing& run) {
    return steps_allowed(job, run) < steps_wanted(job, run);
}
