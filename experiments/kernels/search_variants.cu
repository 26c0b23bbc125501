// The scan of one neighbourhood as separate launches, in the ways that Luong's slides compare.
//
// take_solution first puts x into the first workspace. Every variant uses the problem's own change.
#include "../../kernels/search/inspect.cu"

namespace cuda_sso {

// Any number of blocks, which never wait for each other. A reduction stays within a block.
struct Grid : Block {
    DEVICE Index rank() const { return Index(blockIdx.x) * blockDim.x + threadIdx.x; }
    DEVICE Index size() const { return Index(gridDim.x) * blockDim.x; }
};

struct Picked { Cost change; u64 index; };

// The first answer is x's cost. The rest of `answers` is for the results.
DEVICE Workspace held_workspace(const Job& job) {
    Workspace workspace(job, 0, worst<Cost>());
    workspace.problem.current = *job.answers;
    return workspace;
}

template <class T> DEVICE T* results(const Job& job) { return (T*)((Picked*)job.answers + 1); }

// Each thread makes its move from its index.
KERNEL(1024) FLATTENED void list_changes(const Job job) {
    const Workspace workspace = held_workspace(job);
    each_move(Grid(), workspace.moves(), [&](Move move) {
        results<Change>(job)[move.index] = workspace.problem.change(move, worst<Change>());
    });
}

// The host has made every neighbour: `incumbent_x` holds a row of n bytes for each.
KERNEL(1024) FLATTENED void list_changes_of_rows(const Job job) {
#if FLIPS
    const Workspace workspace = held_workspace(job);
    each(Grid(), workspace.moves().size(), [&](Index index) {
        const char* const row = (const char*)job.incumbent_x + size_t(index) * job.n;
        Flip move;
        move.index = index;
        for (int i = 0, k = 0; k < FLIPS; ++i)
            if (row[i] != workspace.x()[i]) move.bit[k++] = i;
        results<Change>(job)[index] = workspace.problem.change(move, worst<Change>());
    });
#endif
}

// Each block's best move. With fewer threads than moves, each takes several.
KERNEL(1024) FLATTENED void pick_in_blocks(const Job job) {
    Grid grid;
    const Change bar = worst<Change>();
    const Choice<Change> best = held_workspace(job).best_move(grid, bar, [&](Move) { return bar; });
    if (threadIdx.x == 0) results<Choice<Change>>(job)[blockIdx.x] = best;
}

// One block takes the best of `job.searches` blocks' moves, into `found`.
KERNEL(1024) void pick_among_blocks(const Job job) {
    Choice<Change> best = Choice<Change>::idle();
    for (int block = threadIdx.x; block < job.searches; block += blockDim.x)
        best = join(best, results<Choice<Change>>(job)[block]);
    best = Block().reduce(best);
    if (threadIdx.x == 0) *(Picked*)job.found = {best.amount, best.index};
}

}  // namespace cuda_sso
