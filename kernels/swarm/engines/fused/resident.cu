// The fused engine's resident form: a block keeps one run in registers for many generations.
//
// Teams hold the particles in registers, and gBest lies in shared memory. gBest seldom changes, so
// most generations cost one barrier, at which the block asks whether anyone beat it. Global memory
// is read and written only at the ends of a launch, unless the rule has peers or the objective
// takes the whole point.
// Limits: pop * LANES <= SLOTS * blockDim.x, and a row has exactly CHUNKS chunks.
#include "register_tile.cuh"

namespace cuda_sso {

DEVICE void adopt_first(Improvement mine, RegisterTile& tile, SharedGbest& gbest) {
    const Improvement found = first_in_block(mine);
    tile.share(found.best.particle,
               [&](int i, const Real4& values) { store4(gbest.row + i, values); });
    gbest.replace(found.generation, found.best.score);
    __syncthreads();
}

KERNEL(MAX_BLOCK) void run_resident(const Swarm swarm) {
    if (!goes_on(swarm, swarm.generation, blockIdx.x)) return;
    const Rule rule = make_rule(swarm);
    RegisterTile tile(swarm, rule, [&](int nth) { return particle_slot(swarm, blockIdx.x, nth); });
    SharedGbest gbest(swarm, blockIdx.x, true);

    int generation = swarm.generation;
    if (generation == 0) {
        const Improvement mine = tile.start();
        tile.show_peers(generation++);
        adopt_first(mine, tile, gbest);
    } else {
        tile.load(generation - 1);
    }
    for (; generation <= gbest.last; ++generation) {
        const bool improved = tile.advance(generation, gbest.for_lane());
        tile.show_peers(generation);
        if (__syncthreads_or(improved && tile.beats(gbest.score)))
            adopt_first(tile.improvement(generation, gbest.score), tile, gbest);
    }
    tile.store(gbest.last);
    gbest.store();
}

}  // namespace cuda_sso
