// How a team of lanes moves and stores its particle, four variables a lane at a time.
//
// The GPU engines share these steps; they differ in where a Slice lives between them.
#pragma once

#include "../common/lanes.cuh"
#include "draws.cuh"
#include "stopping.cuh"

// The particle that a team works on. A team beyond the last particle shadows that one, so that it
// can join the warp's shuffles, but it touches none of the particle's memory.
struct Seat {
    int run, particle;
    bool taken;
};

DEVICE Seat take_seat(const Swarm& swarm, int run, u32 particle) {
    return Seat{run, int(smaller<u32>(particle, swarm.pop - 1)), particle < u32(swarm.pop)};
}

DEVICE int chunks_in_row(const Swarm& swarm) { return (swarm.stride + CHUNK - 1) / CHUNK; }

DEVICE bool owns(const Swarm& swarm, const Seat& seat, int i) {
    return seat.taken && i < swarm.stride;
}

// From a row that this launch only reads. A lane past the row's end gets the last quad.
DEVICE Real4 read_quad(const Swarm& swarm, const real* row, int i) {
    return load4(row + smaller(i, swarm.stride - 4));
}

// One lane's four variables of a particle.
struct Slice {
    Real4 x, pbest, extra[Rule::ARRAYS + 1];  // one spare, because an array cannot be empty
};

// As the generation before this one left it.
DEVICE Slice load_slice(const Swarm& swarm, int generation, const Seat& seat, int i) {
    Slice slice{};
    if (!owns(swarm, seat, i)) return slice;
    slice.x = load4(x_row(swarm, seat.run, seat.particle) + i);
    slice.pbest = load4(pbest_row(swarm, generation - 1, seat.run, seat.particle) + i);
    UNROLL for (int k = 0; k < Rule::ARRAYS; ++k)
        slice.extra[k] = load4(extra_row(swarm, k, seat.run, seat.particle) + i);
    return slice;
}

// One lane's variables of a row with exactly CHUNKS chunks.
struct LaneRow {
    Real4 chunk[CHUNKS];
};

// Stores what a move changes, which is all but pBest.
DEVICE void store_move(const Swarm& swarm, const Seat& seat, int i, const Slice& slice) {
    if (!owns(swarm, seat, i)) return;
    store4(x_row(swarm, seat.run, seat.particle) + i, slice.x);
    UNROLL for (int k = 0; k < Rule::ARRAYS; ++k)
        store4(extra_row(swarm, k, seat.run, seat.particle) + i, slice.extra[k]);
}

// The random words of variables i to i + 3 in one generation.
struct SliceWords {
    Words start, rule[Rule::VARIABLE_WORDS + 1];
};

template <bool START, class Draws> DEVICE SliceWords draw_slice(const Draws& draw, u32 i) {
    SliceWords words{};
    if (START) words.start = draw(START_STREAM + i / 4);
    UNROLL for (int k = 0; k < Rule::VARIABLE_WORDS; ++k)
        words.rule[k] = draw(variable_stream(k) + i / 4);
    return words;
}

// The bounds of variables i to i + 3.
struct QuadBounds {
    Real4 lower{}, upper{}, width{};

    DEVICE QuadBounds(const Swarm& swarm, int i) {
        if (COMMON_BOUNDS) return;
        lower = read_quad(swarm, swarm.lower, i);
        upper = read_quad(swarm, swarm.upper, i);
        width = read_quad(swarm, swarm.width, i);
    }

    DEVICE void give_to(const Swarm& swarm, Variable& v, int j) const {
        v.lower = COMMON_BOUNDS ? swarm.common_lower : lower.value[j];
        v.upper = COMMON_BOUNDS ? swarm.common_upper : upper.value[j];
        v.width = COMMON_BOUNDS ? swarm.common_width : width.value[j];
    }
};

// Applies the rule to variables i to i + 3, or under START gives them their first values.
template <bool START, class R>
DEVICE void move_slice(const Swarm& swarm, const R& rule, const Particle& particle, int run,
                       const SliceWords& words, int i, const Real4& gbest, Slice& slice) {
    Real4 peers[Rule::PEERS + 1]{};
    if (!START) {
        UNROLL for (int k = 0; k < R::PEERS; ++k) {
            const real* const row = peer_row(swarm, rule, particle, run, k);
            if constexpr (R::REORDERS) {
                UNROLL for (int j = 0; j < 4; ++j)
                    peers[k].value[j] = row[source_of(swarm, rule, particle, i + j)];
            } else {
                peers[k] = read_quad(swarm, row, i);
            }
        }
    }
    const QuadBounds bounds(swarm, i);

    UNROLL for (int j = 0; j < 4; ++j) {
        Variable v{i + j, slice.x.value[j], slice.pbest.value[j], gbest.value[j]};
        bounds.give_to(swarm, v, j);
        UNROLL for (int k = 0; k < Rule::VARIABLE_WORDS; ++k) v.word[k] = words.rule[k].word[j];
        UNROLL for (int k = 0; k < Rule::PEERS; ++k) v.peer[k] = peers[k].value[j];
        UNROLL for (int k = 0; k < Rule::ARRAYS; ++k) v.extra[k] = slice.extra[k].value[j];
        slice.x.value[j] = next_value<START>(swarm, rule, particle, v, words.start.word[j]);
        UNROLL for (int k = 0; k < Rule::ARRAYS; ++k) slice.extra[k].value[j] = v.extra[k];
    }
}

// Moves a slice whose home is global memory, and returns its new x.
template <bool START, class R, class Draws>
DEVICE Real4 move_in_memory(const Swarm& swarm, const R& rule, const Particle& particle,
                           const Seat& seat, const Draws& draw, int i) {
    Slice slice = START ? Slice{} : load_slice(swarm, particle.generation, seat, i);
    const Real4 gbest = START ? Real4{} : read_quad(swarm, gbest_row(swarm, seat.run), i);
    move_slice<START>(swarm, rule, particle, seat.run, draw_slice<START>(draw, i), i, gbest, slice);
    store_move(swarm, seat, i, slice);
    return slice.x;
}

// The paper's Algorithm 3 for one particle in global memory. Returns pBest's score.
DEVICE Score update_pbest_in_memory(const Swarm& swarm, const Seat& seat, Score score) {
    const int generation = swarm.generation, run = seat.run, particle = seat.particle;
    const bool has_pbest = seat.taken && generation > 0;
    const Score old_score = has_pbest ? pbest_score(swarm, generation - 1, run, particle) : score;
    const bool improved = generation == 0 || replaces_pbest(score, old_score);
    __syncwarp();  // every lane has read the old score before lane 0 replaces it
    if (seat.taken && (improved || TWO_PBESTS)) {
        const real* from = improved ? x_row(swarm, run, particle)
                                    : pbest_row(swarm, generation - 1, run, particle);
        real* to = pbest_row(swarm, generation, run, particle);
        for (int i = lane_offset(0); i < swarm.stride; i += CHUNK)
            store4(to + i, load4(from + i));
        if (lane() == 0)
            pbest_score(swarm, generation, run, particle) = improved ? score : old_score;
    }
    return improved ? score : old_score;
}

// A whole block reduces its threads' candidates, and copies the winner to gBest if it is better.
DEVICE void update_gbest_in_memory(const Swarm& swarm, int run, Candidate mine) {
    const int generation = swarm.generation;
    const Score old_score = generation > 0 ? swarm.gbest_score[run] : Score{};
    const Candidate best = best_in_block(mine);
    const bool improved = generation == 0 || better(best.score, old_score);
    if (improved) {
        const real* from = pbest_row(swarm, generation, run, best.particle);
        for (int i = threadIdx.x; i < swarm.stride; i += blockDim.x)
            gbest_row(swarm, run)[i] = from[i];
    }
    if (threadIdx.x == 0) {
        if (improved) swarm.gbest_score[run] = best.score, swarm.improved_at[run] = generation;
        record_history(swarm, generation, run, improved ? best.score : old_score);
    }
}
