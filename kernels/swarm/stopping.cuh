// When `target` and `patience` end a run. sso/continuous/standing.py mirrors it for the result.
//
// The end follows from gBest's score and the generation in which gBest last changed, so a run
// stops in the same generation on every engine, wherever launches end.
#pragma once

#include "swarm.cuh"

constexpr int NEVER = 0x7fffffff;

// The last generation that the run will do, unless gBest changes again.
DEVICE int final_generation(const Swarm& swarm, Score gbest_score, int improved_at) {
    if (feasible(gbest_score) && value_of(gbest_score) <= swarm.target) return improved_at;
    return swarm.patience ? improved_at + swarm.patience : NEVER;
}

// Whether a run that has done the generations before this one goes on.
DEVICE bool goes_on(const Swarm& swarm, int generation, int run) {
    return generation == 0 ||
           generation <= final_generation(swarm, swarm.gbest_score[run], swarm.improved_at[run]);
}
