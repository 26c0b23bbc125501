// The fused engine's resident form: a block keeps one run on chip for many generations.
//
// A team of LANES threads holds one particle in registers, CHUNKS quads a lane, and gBest lies in
// shared memory. gBest seldom changes, so most generations cost one barrier, at which the block
// asks whether anyone beat it. Global memory is read and written only at the ends of a launch,
// unless the rule has peers or the objective takes the whole point.
// Limits: pop * LANES <= blockDim.x, and a row has exactly CHUNKS chunks.
#include "../scorer.cuh"

struct Resident {
    const Swarm& swarm;
    const Seat seat;
    const Rule rule;
    real* const gbest;
    Slice slices[CHUNKS];
    real best_score, gbest_score;

    DEVICE Resident(const Swarm& swarm, real* shared_gbest)
        : swarm(swarm), seat(take_seat(swarm, blockIdx.x, threadIdx.x / LANES)),
          rule(swarm.parameters), gbest(shared_gbest), slices{} {}

    DEVICE void load(int generation) {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            slices[chunk] = load_slice(swarm, generation, seat, quad_start(chunk));
        best_score = pbest_score(swarm, generation - 1, seat.run, seat.particle);
        gbest_score = swarm.gbest_score[seat.run];
        for (int i = threadIdx.x; i < CHUNKS * CHUNK; i += blockDim.x)
            gbest[i] = i < swarm.stride ? gbest_row(swarm, seat.run)[i] : 0;
        __syncthreads();
    }

    template <bool START> DEVICE void advance(int generation) {
        const CounterDraws draw(swarm, generation, seat.run, seat.particle);
        const Particle particle =
            describe_particle(swarm, generation, seat.run, seat.particle, draw);
        Scorer scorer(swarm, seat, CHUNKS);
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const int i = quad_start(chunk);
            move_slice<START>(swarm, rule, particle, seat.run, draw, i, gbest + i, slices[chunk]);
            scorer.add(chunk, slices[chunk].x);
        }

        const real score = scorer.score();
        const bool improved = seat.taken && (START || better(score, best_score));
        // Improvements soon become rare, so the warp usually skips the copy as one.
        if (__any_sync(WHOLE_WARP, improved) && improved) {
            best_score = score;
            UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
                slices[chunk].pbest = slices[chunk].x;
        }
        if (TWO_PBESTS) store_pbest(generation);

        if (__syncthreads_or(improved && (START || better(score, gbest_score)))) update_gbest();
        if (threadIdx.x == 0) record_history(swarm, generation, seat.run, gbest_score);
    }

    DEVICE void update_gbest() {
        const Candidate best =
            best_in_block(seat.taken ? Candidate{best_score, seat.particle} : nobody());
        gbest_score = best.score;
        if (seat.taken && seat.particle == best.particle) {
            UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
                store_quad(gbest + quad_start(chunk), slices[chunk].pbest);
        }
        __syncthreads();
    }

    DEVICE void store_pbest(int generation) const {
        real* row = pbest_row(swarm, generation, seat.run, seat.particle);
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const int i = quad_start(chunk);
            if (owns(swarm, seat, i)) store_quad(row + i, slices[chunk].pbest);
        }
        if (seat.taken && lane() == 0)
            pbest_score(swarm, generation, seat.run, seat.particle) = best_score;
    }

    DEVICE void store(int generation) const {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            store_move(swarm, seat, quad_start(chunk), slices[chunk]);
        if (!TWO_PBESTS) store_pbest(generation);
        for (int i = threadIdx.x; i < swarm.stride; i += blockDim.x)
            gbest_row(swarm, seat.run)[i] = gbest[i];
        if (threadIdx.x == 0) swarm.gbest_score[seat.run] = gbest_score;
    }
};

KERNEL(MAX_BLOCK) void run_resident(const Swarm swarm) {
    __shared__ Quad gbest[CHUNKS * LANES];
    Resident resident(swarm, gbest[0].value);
    int generation = swarm.generation;
    if (generation == 0) resident.advance<true>(generation++);
    else resident.load(generation);
    for (; generation <= swarm.last_generation; ++generation) resident.advance<false>(generation);
    resident.store(swarm.last_generation);
}
