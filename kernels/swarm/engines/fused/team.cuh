// How a team of lanes moves and stores its particle, four variables a lane at a time.
//
// The fused forms share these steps, and differ in where a Slice lies between them.
#pragma once

#include "../../../evaluate/sums.cuh"
#include "../../status.cuh"
#include "../../steps.cuh"

namespace cuda_sso {

DEVICE ParticleSlot particle_slot(const Swarm& swarm, int run, u32 particle) {
    return ParticleSlot{run, int(smaller<u32>(particle, swarm.pop - 1)), particle < u32(swarm.pop)};
}

DEVICE bool owns(const Swarm& swarm, const ParticleSlot& slot, int i) {
    return slot.active && i < swarm.stride;
}

#if !BATCHED
DEVICE Scorer scorer_for(const Swarm& swarm, const ParticleSlot& slot, int chunks) {
    return Scorer(swarm, point_row(swarm, slot.run, slot.particle), slot.active, chunks);
}
#endif

// One lane's four variables of a particle.
struct Slice {
    Real4 x, pbest, extra[Rule::ARRAYS + 1];  // one spare, because an array cannot be empty
};

// As the generation before this one left it.
DEVICE Slice load_slice(const Swarm& swarm, int generation, const ParticleSlot& slot, int i) {
    Slice slice{};
    if (!owns(swarm, slot, i)) return slice;
    slice.x = load4(x_row(swarm, slot.run, slot.particle) + i);
    slice.pbest = load4(pbest_row(swarm, generation - 1, slot.run, slot.particle) + i);
    UNROLL for (int k = 0; k < Rule::ARRAYS; ++k)
        slice.extra[k] = load4(extra_row(swarm, k, slot.run, slot.particle) + i);
    return slice;
}

// One lane's variables of a row with exactly CHUNKS chunks.
struct LaneRow {
    Real4 chunk[CHUNKS];
};

DEVICE LaneRow lane_row(const Swarm& swarm, const real* row) {
    LaneRow mine;
    UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
        const int i = lane_offset(chunk);
        mine.chunk[chunk] = chunk + 1 < CHUNKS ? load4(row + i) : read4(swarm, row, i);
    }
    return mine;
}

// Stores what a move changes, which is all but pBest.
DEVICE void store_move(const Swarm& swarm, const ParticleSlot& slot, int i, const Slice& slice) {
    if (!owns(swarm, slot, i)) return;
    store4(x_row(swarm, slot.run, slot.particle) + i, slice.x);
    UNROLL for (int k = 0; k < Rule::ARRAYS; ++k)
        store4(extra_row(swarm, k, slot.run, slot.particle) + i, slice.extra[k]);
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
struct Bounds4 {
    Real4 lower{}, upper{}, width{};

    DEVICE Bounds4(const Swarm& swarm, int i) {
        if (COMMON_BOUNDS) return;
        lower = read4(swarm, swarm.lower, i);
        upper = read4(swarm, swarm.upper, i);
        width = read4(swarm, swarm.width, i);
    }

    DEVICE void give_to(const Swarm& swarm, Variable& v, int j) const {
        v.lower = COMMON_BOUNDS ? swarm.common_lower : lower.value[j];
        v.upper = COMMON_BOUNDS ? swarm.common_upper : upper.value[j];
        v.width = COMMON_BOUNDS ? swarm.common_width : width.value[j];
    }
};

struct PeerRow {
    const Swarm& swarm;
    const real* row;

    DEVICE real operator[](int i) const { return row[i]; }
    DEVICE Real4 four(int i) const { return read4(swarm, row, i); }
};

// Applies the rule to variables i to i + 3, or under START gives them their first values.
// row_of(k) is the pBest of the kth peer, with the members of PeerRow.
template <bool START, class R, class RowOf>
DEVICE void move_slice_by(const Swarm& swarm, const R& rule, const Particle& particle, RowOf row_of,
                          const SliceWords& words, int i, const Real4& gbest, Slice& slice) {
    Real4 peers[Rule::PEERS + 1]{};
    if (!START) {
        UNROLL for (int k = 0; k < R::PEERS; ++k) {
            const auto row = row_of(k);
            if constexpr (R::REORDERS) {
                UNROLL for (int j = 0; j < 4; ++j)
                    peers[k].value[j] = row[source_of(swarm, rule, particle, i + j)];
            } else {
                peers[k] = row.four(i);
            }
        }
    }
    const Bounds4 bounds(swarm, i);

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

template <bool START, class R>
DEVICE void move_slice(const Swarm& swarm, const R& rule, const Particle& particle, int run,
                       const SliceWords& words, int i, const Real4& gbest, Slice& slice) {
    const auto row_of = [&](int k) {
        return PeerRow{swarm, peer_row(swarm, rule, particle, run, k)};
    };
    move_slice_by<START>(swarm, rule, particle, row_of, words, i, gbest, slice);
}

}  // namespace cuda_sso
