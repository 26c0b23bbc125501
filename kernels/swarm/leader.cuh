// A block's own copy of a run's gBest, in shared memory.
//
// Every thread of the block makes each call. Of the blocks that share a run, one is the scribe and
// writes to global memory. It fills in the history only when gBest changes, and at the end.
#pragma once

#include "team.cuh"

struct Leader {
    const Swarm& swarm;
    const int run;
    const bool scribe;
    real* const row;
    Score score;
    int since;  // the first generation that is not in the history yet
    int last;   // the run's last generation in this launch, unless gBest changes

    DEVICE Leader(const Swarm& swarm, int run, bool scribe)
        : swarm(swarm), run(run), scribe(scribe), row(shared_row()), score{},
          since(swarm.generation), last(swarm.last_generation) {
        const bool resumed = swarm.generation > 0;
        __syncthreads();  // the run before this one may still be reading the row
        for (int i = threadIdx.x; i < CHUNKS * CHUNK; i += blockDim.x)
            row[i] = resumed && i < swarm.stride ? gbest_row(swarm, run)[i] : 0;
        if (resumed) take(swarm.gbest_score[run], swarm.improved_at[run]);
        __syncthreads();
    }

    DEVICE LaneRow gbest() const {
        LaneRow mine;
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            mine.chunk[chunk] = load4(row + lane_offset(chunk));
        return mine;
    }

    // The caller writes the new row.
    DEVICE void replace(int generation, Score new_score) {
        record_until(generation);
        take(new_score, generation);
        if (scribe && threadIdx.x == 0) swarm.improved_at[run] = generation;
    }

    DEVICE void store() {
        record_until(last + 1);
        if (!scribe) return;
        for (int i = threadIdx.x; i < swarm.stride; i += blockDim.x)
            gbest_row(swarm, run)[i] = row[i];
        if (threadIdx.x == 0) swarm.gbest_score[run] = score;
    }

  private:
    static DEVICE real* shared_row() {
        __shared__ Real4 quads[CHUNKS * LANES];
        return quads[0].value;
    }

    DEVICE void take(Score new_score, int improved_at) {
        score = new_score;
        if (MULTISWARM) return;
        last = smaller(swarm.last_generation, final_generation(swarm, score, improved_at));
    }

    DEVICE void record_until(int end) {
        NO_UNROLL for (int generation = since + threadIdx.x; scribe && generation < end;
                       generation += blockDim.x)
            record_history(swarm, generation, run, score);
        since = end;
    }
};
