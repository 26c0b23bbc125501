// The staged engine: CUDA-SSO as Zhu et al. lay it out, one kernel for each phase. Read this first.
//
//     at the start:     seed_states, start_particles, then the last three below
//     each generation:  step_particles, evaluate_particles, update_pbest, update_gbest
//
// A warp works on one particle (LANES is 32 unless the user asks for fewer), and each lane on four
// adjacent variables at a time. All state is in global memory, and the end of a launch is the only
// barrier between blocks. Any population, dimension and block size works.
//
// The steps that other engines share are in ../team.cuh (moving, pBest, gBest) and ../scorer.cuh.
#include "../curand_draws.cuh"
#include "../scorer.cuh"

DEVICE size_t global_thread() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

// The particles of all runs lie end to end, and the grid covers them.
DEVICE Seat seat_number(const Swarm& swarm, size_t number) {
    const u32 last = u32(all_particles(swarm) - 1), nearest = u32(smaller<size_t>(number, last));
    return Seat{int(nearest / swarm.pop), int(nearest % swarm.pop), number <= last};
}

// The seats of a run that has stopped are empty.
DEVICE Seat my_seat(const Swarm& swarm) {
    Seat seat = seat_number(swarm, global_thread() / LANES);
    seat.taken = seat.taken && goes_on(swarm, swarm.generation, seat.run);
    return seat;
}

DEVICE Seat my_moving_seat(const Swarm& swarm) {
    Seat seat = seat_number(swarm, global_thread() / LANES);
    seat.taken = seat.taken && moves_on(swarm, seat.run);
    return seat;
}

// A thread for each particle: curand_init.
KERNEL(MAX_BLOCK) void seed_states(const Swarm swarm) {
    const Seat seat = seat_number(swarm, global_thread());
    if (!seat.taken) return;
    const CounterDraws own(swarm, 0, seat.run, seat.particle);
    seed_state(swarm.seed, own.run, own.particle, rng_state(swarm, seat.run, seat.particle));
}

template <bool START, class R = Rule> DEVICE void move_particle(const Swarm& swarm) {
    const Seat seat = my_moving_seat(swarm);
    if (!seat.taken) return;
    const R rule{make_rule(swarm)};
    const StateDraws draw{*rng_state(swarm, seat.run, seat.particle), swarm.generation};
    const Particle particle =
        describe_particle(swarm, swarm.generation, seat.run, seat.particle, draw_particle(draw));
    for (int i = lane_offset(0); i < swarm.stride; i += CHUNK)
        move_in_memory<START>(swarm, rule, particle, seat, draw, i);
}

// A warp for each particle: the first population.
KERNEL(MAX_BLOCK) void start_particles(const Swarm swarm) { move_particle<true>(swarm); }

// A warp for each particle: the rule moves every variable.
KERNEL(MAX_BLOCK) void step_particles(const Swarm swarm) { move_particle<false>(swarm); }

// A warp for each particle: lanes compute terms, and shuffles add them up.
KERNEL(MAX_BLOCK) void evaluate_particles(const Swarm swarm) {
    const Seat seat = my_seat(swarm);
    const real* x = x_row(swarm, seat.run, seat.particle);
    const int chunks = chunks_in_row(swarm);
    Scorer scorer(swarm, seat, chunks);
    for (int chunk = 0; chunk < chunks; ++chunk) {
        const int i = lane_offset(chunk);
        scorer.add(chunk, owns(swarm, seat, i) ? load4(x + i) : Real4{});
    }
    const Score score = scorer.score();
    if (seat.taken && lane() == 0)
        swarm.score[particle_number(swarm, seat.run, seat.particle)] = score;
}

// A warp for each particle: x replaces pBest if it scored better.
KERNEL(MAX_BLOCK) void update_pbest(const Swarm swarm) {
    const Seat seat = my_seat(swarm);
    const Score score = swarm.score[particle_number(swarm, seat.run, seat.particle)];
    update_pbest_in_memory(swarm, seat, score);
}

// A block for each run: each thread scans its share of the pBest scores, and a shared-memory tree
// finds the best of those. The paper's Algorithm 4 lets all particles write gBest, which is a race.
KERNEL(MAX_BLOCK) void update_gbest(const Swarm swarm) {
    const int run = blockIdx.x;
    if (!goes_on(swarm, swarm.generation, run)) return;
    Candidate mine = nobody();
    for (int particle = threadIdx.x; particle < swarm.pop; particle += blockDim.x) {
        const Score score = pbest_score(swarm, swarm.generation, run, particle);
        mine = best_of(mine, Candidate{score, particle});
    }
    update_gbest_in_memory(swarm, run, mine);
}
