// Whether a run does its next generation, and how much of it `max_evals` allows.
#pragma once

#include "room.cuh"
#include "standing.cuh"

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
