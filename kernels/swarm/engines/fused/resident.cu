// The fused engine's resident form: a block keeps one run in registers for many generations.
//
// Teams hold the particles in registers, and gBest lies in shared memory. gBest seldom changes, so
// most generations cost one barrier, at which the block asks whether anyone beat it. Global memory
// is read and written only at the ends of a launch, unless the rule has peers or the objective
// takes the whole point.
// Limits: the tiles and the remainder hold all particles, and a row has exactly CHUNKS chunks.
#include "register_tile.cuh"
#include "remainder.cuh"

namespace cuda_sso {

KERNEL(MAX_BLOCK) void run_resident(const Swarm swarm) {
    if (!goes_on(swarm, swarm.generation, blockIdx.x)) return;
    const Rule rule = make_rule(swarm);
    RegisterTile tile(swarm, rule, [&](int nth) { return particle_slot(swarm, blockIdx.x, nth); });
    Remainder remainder(swarm, rule, blockIdx.x);
    SharedGbest gbest(swarm, blockIdx.x, true);

    const auto adopt_first = [&](Improvement in_tile, Improvement in_remainder) {
        const Improvement found = first_in_block(first_of(in_tile, in_remainder));
        const auto write = [&](int i, const Real4& values) { store4(gbest.row + i, values); };
        tile.share(found.best.particle, write), remainder.share(found.best.particle, write);
        gbest.replace(found.generation, found.best.score);
        __syncthreads();
    };

    int generation = swarm.generation;
    if (generation == 0) {
        const Improvement in_tile = tile.start();
        tile.show_peers(generation++);
        adopt_first(in_tile, remainder.start());
    } else {
        tile.load(generation - 1), remainder.load(generation - 1);
    }
    for (; generation <= gbest.last; ++generation) {
        const bool improved = tile.advance(generation, gbest.for_lane());
        tile.show_peers(generation);
        remainder.advance(generation, gbest);
        const Improvement in_remainder = remainder.improvement(generation, gbest.score);
        if (__syncthreads_or(in_remainder || (improved && tile.beats(gbest.score))))
            adopt_first(tile.improvement(generation, gbest.score), in_remainder);
    }
    tile.store(gbest.last), remainder.store(gbest.last);
    gbest.store();
}

}  // namespace cuda_sso
