// When `target` and `patience` end a run. sso/continuous/standing.py mirrors it for the result.
//
// The end follows from gBest's score and the generation in which gBest last changed, so a run
// stops in the same generation on every engine, wherever launches end. The swarms of a run are
// judged together between launches, which are then one generation long.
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
    if constexpr (MULTISWARM) {
        run = run_of(swarm, run);
        return generation == 0 || generation <= final_generation(swarm, swarm.run_gbest_score[run],
                                                                 swarm.run_improved_at[run]);
    }
    return generation == 0 ||
           generation <= final_generation(swarm, swarm.gbest_score[run], swarm.improved_at[run]);
}

// Whether a run makes this launch's move. IN_TURNS with Python, one that has just stopped does.
DEVICE bool moves_on(const Swarm& swarm, int run) {
    return goes_on(swarm, IN_TURNS ? larger(swarm.generation - 1, 0) : swarm.generation, run);
}
