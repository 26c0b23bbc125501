// How a team of lanes scores its particle.
//
// Every lane calls add() with its quad of each chunk in order, then score(), which gives all of
// them the result. CHUNKS bounds the number of chunks.
#pragma once

#include "objective.cuh"
#include "team.cuh"

DEVICE Quad less_shift(const Swarm& swarm, int chunk, Quad x) {
    if (SHIFTED) {
        const Quad shift = read_quad(swarm, swarm.shift, quad_start(chunk));
        UNROLL for (int j = 0; j < 4; ++j) x.value[j] -= shift.value[j];
    }
    return x;
}

#if WHOLE_POINT

// The point is gathered in global memory, and the team's first lane evaluates it.
struct Scorer {
    const Swarm& swarm;
    Seat seat;

    DEVICE Scorer(const Swarm& swarm, Seat seat, int chunks) : swarm(swarm), seat(seat) {}

    DEVICE void add(int chunk, const Quad& x) {
        const int i = quad_start(chunk);
        if (owns(swarm, seat, i))
            store_quad(point_row(swarm, seat.run, seat.particle) + i, less_shift(swarm, chunk, x));
    }

    DEVICE real score() {
        __syncwarp();
        real result = 0;
        const real* point = point_row(swarm, seat.run, seat.particle);
        if (seat.taken && lane() == 0) result = objective::evaluate(point, dim_of(swarm), nullptr);
        __syncwarp();
        return from_lane(0, result);
    }
};

#else

// The tree over a chunk's terms, from each lane's four variables and the REACH that follow them.
DEVICE Term total_in_warp(const Swarm& swarm, const real* x, int chunk, int chunks) {
    // The last chunk holds at least one variable, so earlier ones need no test for the end.
    const bool inside = chunk + (REACH > 1 ? 2 : 1) < chunks;
    const int i = quad_start(chunk);
    Term terms[4];
    UNROLL for (int j = 0; j < 4; ++j) terms[j] = term_at(x + j, i + j, dim_of(swarm), inside);
    return join_lanes(join(join(terms[0], terms[1]), join(terms[2], terms[3])));
}

// A term may read into the next chunk, so each chunk is held until that one has arrived.
struct Scorer {
    const Swarm& swarm;
    int chunks;
    Quad held;
    RunningTree<Term, ceil_log2(CHUNKS)> tree;

    DEVICE Scorer(const Swarm& swarm, Seat seat, int chunks) : swarm(swarm), chunks(chunks) {}

    DEVICE void add(int chunk, const Quad& x) {
        const Quad point = less_shift(swarm, chunk, x);
        if (chunk > 0) add_terms(chunk - 1, point);
        held = point;
    }

    DEVICE real score() {
        add_terms(chunks - 1, held);
        return finish_score(tree.total(chunks), dim_of(swarm));
    }

  private:
    DEVICE void add_terms(int chunk, const Quad& next_chunk) {
        real x[4 + REACH];
        UNROLL for (int j = 0; j < 4; ++j) x[j] = held.value[j];
        UNROLL for (int j = 0; j < REACH; ++j) x[4 + j] = following(held, next_chunk, j);
        tree.add(chunk, total_in_warp(swarm, x, chunk, chunks));
    }
};

#endif
