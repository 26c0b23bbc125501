// One generation of a swarm that lies in memory: each team takes one particle after another.
#pragma once

#include "scorer.cuh"

// For block number `block` of the `blocks` that share the run. Returns this team's best pBest.
template <bool START>
DEVICE Candidate advance_in_memory(const Swarm& swarm, const Rule& rule, int run, u32 block,
                                   u32 blocks) {
    const u32 teams = blockDim.x / LANES;
    const int chunks = chunks_in_row(swarm);
    Candidate mine = nobody();
    for (u32 first = block * teams; first < u32(swarm.pop); first += blocks * teams) {
        const Seat seat = take_seat(swarm, run, first + threadIdx.x / LANES);
        const CounterDraws draw(swarm, swarm.generation, run, seat.particle);
        const Particle particle =
            describe_particle(swarm, swarm.generation, run, seat.particle, draw_particle(draw));
        Scorer scorer(swarm, seat, chunks);
        for (int chunk = 0; chunk < chunks; ++chunk)
            scorer.add(chunk,
                       move_in_memory<START>(swarm, rule, particle, seat, draw, lane_offset(chunk)));
        const Score best_score = update_pbest_in_memory(swarm, seat, scorer.score());
        if (seat.taken) mine = best_of(mine, Candidate{best_score, seat.particle});
    }
    return mine;
}
