// The kernels that a CPU needs wherever scoring is a step of its own.
//
// With a block for each run, the launcher's threads share the runs. With one block, the runs go
// one after another and the threads share their tiles.
#pragma once

#include "stopping.cuh"
#include "tile_score.h"

template <class Visit> DEVICE void each_run(const Swarm& swarm, Visit visit) {
    for (u32 run = blockIdx.x; run < u32(swarm.runs); run += gridDim.x) visit(int(run));
}

KERNEL(MAX_BLOCK) void show_points(const Swarm swarm) {
    each_run(swarm, [&](int run) {
        for (int particle = 0; particle < swarm.pop; ++particle) {
            const u32 n = particle_number(swarm, run, particle);
            INDEPENDENT for (int i = 0; i < swarm.dim; ++i) show_variable(swarm, n, i);
        }
    });
}

KERNEL(MAX_BLOCK) void evaluate_particles(const Swarm swarm) {
    each_run(swarm, [&](int run) {
        if (!goes_on(swarm, swarm.generation, run)) return;
        each_tile(swarm, swarm.generation, run, [&](const Tile& tile) {
            score_tile(swarm, tile, swarm.score + particle_number(swarm, run, tile.first));
        });
    });
}
