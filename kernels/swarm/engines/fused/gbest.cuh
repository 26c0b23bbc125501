// How the forms that hold particles in registers keep gBest, and learn that it was beaten.
#pragma once

#include "team.cuh"

namespace cuda_sso {

// A particle beat gBest in some generation. Only the earliest counts, and of those the best.
struct Improvement {
    int generation;
    Candidate best;

    DEVICE explicit operator bool() const { return generation != NEVER; }
};

DEVICE Improvement no_improvement() { return Improvement{NEVER, nobody()}; }

// As `wins` within a generation, but with no branch, since every barrier waits for several.
DEVICE bool precedes(Improvement a, Improvement b) {
    const Score ours = a.best.score, theirs = b.best.score;
    const bool is_better = better(ours, theirs), is_worse = better(theirs, ours);
    const bool is_best = is_better | (!is_worse & (a.best.particle < b.best.particle));
    return (a.generation < b.generation) | ((a.generation == b.generation) & is_best);
}

DEVICE Improvement first_of(Improvement a, Improvement b) { return precedes(b, a) ? b : a; }

// Few lanes have one, so challenging a champion takes fewer steps than a tree would.
DEVICE Improvement first_in_warp(Improvement mine) {
    Improvement champion = no_improvement();
    for (u32 rivals = __ballot_sync(WHOLE_WARP, bool(mine)); rivals;
         rivals = __ballot_sync(WHOLE_WARP, precedes(mine, champion))) {
        const auto rivals_own = [=](auto value) {
            return __shfl_sync(WHOLE_WARP, value, 31 - __clz(rivals), 32);
        };
        champion = Improvement{rivals_own(mine.generation),
                        {each_part(mine.best.score, rivals_own), rivals_own(mine.best.particle)}};
    }
    return champion;
}

// Every thread of the block brings its improvement and gets the first. A barrier must separate two
// calls that use the same BOARD.
template <int BOARD = 0> DEVICE Improvement first_in_block(Improvement mine) {
    __shared__ Improvement of_warp[MAX_BLOCK / 32];
    const u32 warp_lane = threadIdx.x % 32;
    mine = first_in_warp(mine);
    if (warp_lane == 0) of_warp[threadIdx.x / 32] = mine;
    if (!__syncthreads_or(bool(mine))) return mine;
    return first_in_warp(warp_lane < blockDim.x / 32 ? of_warp[warp_lane] : no_improvement());
}

// A block's own copy of a run's gBest, in shared memory.
//
// Every thread of the block makes each call. Of the blocks that share a run, one is the writer of
// global memory. It fills in the history only when gBest changes, and at the end.
struct SharedGbest {
    const Swarm& swarm;
    const int run;
    const bool is_writer;
    real* const row;
    Score score;
    int since;  // the first generation that is not in the history yet
    int last;   // the run's last generation in this launch, unless gBest changes

    DEVICE SharedGbest(const Swarm& swarm, int run, bool is_writer)
        : swarm(swarm), run(run), is_writer(is_writer), row(shared_row()), score{},
          since(swarm.generation), last(swarm.last_generation) {
        const bool resumed = swarm.generation > 0;
        __syncthreads();  // the run before this one may still be reading the row
        for (int i = threadIdx.x; i < CHUNKS * CHUNK; i += blockDim.x)
            row[i] = resumed && i < swarm.stride ? gbest_row(swarm, run)[i] : 0;
        if (resumed) take(swarm.gbest_score[run], swarm.improved_at[run]);
        __syncthreads();
    }

    DEVICE LaneRow for_lane() const {
        LaneRow mine;
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            mine.chunk[chunk] = load4(row + lane_offset(chunk));
        return mine;
    }

    // The caller writes the new row.
    DEVICE void replace(int generation, Score new_score) {
        record_until(generation);
        take(new_score, generation);
        if (is_writer && threadIdx.x == 0) swarm.improved_at[run] = generation;
    }

    // A barrier must come before anyone reads it.
    DEVICE void copy_row(const real* from) {
        NO_UNROLL for (int i = 4 * threadIdx.x; i < swarm.stride; i += 4 * blockDim.x)
            store4(row + i, load4(from + i));
    }

    DEVICE void store() {
        record_until(last + 1);
        if (!is_writer) return;
        for (int i = threadIdx.x; i < swarm.stride; i += blockDim.x)
            gbest_row(swarm, run)[i] = row[i];
        if (threadIdx.x > 0) return;
        swarm.gbest_score[run] = score;
        finish_generations(swarm, run, last, score);
    }

  private:
    static DEVICE real* shared_row() {
        __shared__ Real4 shared[CHUNKS * LANES];
        return shared[0].value;
    }

    DEVICE void take(Score new_score, int improved_at) {
        score = new_score;
        last = last_in_launch(swarm, score, improved_at);
    }

    DEVICE void record_until(int end) {
        NO_UNROLL for (int generation = since + threadIdx.x; is_writer && generation < end;
                       generation += blockDim.x)
            record_history(swarm, generation, run, score);
        since = end;
    }
};

}  // namespace cuda_sso
