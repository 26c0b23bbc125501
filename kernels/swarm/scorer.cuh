// How a team of lanes scores its particle.
//
// Every lane calls add() with its quad of each chunk in order, then score(), which gives all of
// them the result. Terms are added up from registers. For anything else, the point is first
// gathered in global memory.
#pragma once

#include "constraints.cuh"
#include "team.cuh"

// Runs scalar code on a point, once in each of the team's warps.
template <class Find> DEVICE real on_first_lane(const real* gathered, Find find) {
    real found = 0;
    if (gathered && lane() % WARP_LANES == 0) found = find();
    __syncwarp();
    return from_lane(0, found);
}

#if OF_TERMS
#include "term_sum.cuh"
#elif OF_SAMPLES
#include "sample_sum.cuh"
#else
struct Valuer {
    const Swarm& swarm;

    DEVICE Valuer(const Swarm& swarm, int chunks) : swarm(swarm) {}
    DEVICE void add(int chunk, const Real4& point) {}

    DEVICE real value(const real* x) const {
        return on_first_lane(x, [&] { return call_evaluate(swarm.args, x, dim_of(swarm)); });
    }
};
#endif

DEVICE Real4 quad_as_seen(const Swarm& swarm, int i, Real4 x) {
    const Real4 integer = INTEGERS ? read_quad(swarm, swarm.integer, i) : Real4{};
    const Real4 shift = SHIFTED ? read_quad(swarm, swarm.shift, i) : Real4{};
    UNROLL for (int j = 0; j < 4; ++j)
        x.value[j] = as_seen(x.value[j], integer.value[j], shift.value[j]);
    return x;
}

struct Scorer {
    const Swarm& swarm;
    Seat seat;
    Valuer valuer;

    DEVICE Scorer(const Swarm& swarm, Seat seat, int chunks)
        : swarm(swarm), seat(seat), valuer(swarm, chunks) {}

    DEVICE void add(int chunk, const Real4& x) {
        const int i = lane_offset(chunk);
        const Real4 point = quad_as_seen(swarm, i, x);
        if (GATHERED && owns(swarm, seat, i))
            store4(point_row(swarm, seat.run, seat.particle) + i, point);
        valuer.add(chunk, point);
    }

    DEVICE Score score() {
        if (!GATHERED) return score_of(valuer.value(nullptr), 0);
        const real* x = seat.taken ? point_row(swarm, seat.run, seat.particle) : nullptr;
        sync_team();
        const real violation =
            CONSTRAINT_COUNT ? on_first_lane(x, [&] { return total_violation(swarm, x); }) : 0;
        const real value = valuer.value(x);
        sync_team();  // the next move writes the row again
        return score_of(value, violation);
    }
};
