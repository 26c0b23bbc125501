// The staged engine's kernels for a rule that selects: the ranking and the roulette wheel.
//
// They serve a run that did the last generation, since the hosted form moves that once more.
#include "../swarm/status.cuh"
#include "selection.cuh"

namespace cuda_sso {

constexpr u32 SORT_TILE = 2048;

// A block for each tile of each run, up to a power of two. Step 0 sorts each tile. Then each pass
// whose pairs span tiles takes a launch, in which `step` is the pass's size plus its gap.
KERNEL(MAX_BLOCK) void sort_ranks(const Swarm swarm) {
    const u32 tiles = gridDim.x / swarm.runs;
    const SortTile tile{swarm, int(blockIdx.x / tiles), blockIdx.x % tiles * SORT_TILE, SORT_TILE};
    if (!goes_on(swarm, swarm.generation - 1, tile.run)) return;
    const u32 size = swarm.step & (swarm.step - 1), gap = swarm.step - size;
    if (swarm.step == 0) tile.sort(swarm.generation - 1);
    else if (gap >= SORT_TILE) tile.pass(size, gap);
    else tile.merge(size);
}

// A block for each run.
KERNEL(MAX_BLOCK) void sum_wheel(const Swarm swarm) {
    if (goes_on(swarm, swarm.generation - 1, blockIdx.x))
        sum_wheel_in_block(swarm, swarm.generation - 1, blockIdx.x);
}

}  // namespace cuda_sso
