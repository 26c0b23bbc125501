// A particle that its team holds in registers, in CHUNKS slices a lane.
//
// The resident, cluster, ahead and sweeping forms share it. A row has exactly CHUNKS chunks.
#pragma once

#include "peers.cuh"
#include "prepared.cuh"

namespace cuda_sso {

struct ParticleWords {
    Words particle;
    SliceWords chunk[CHUNKS];

    // Otherwise the compiler would put the drawing off until the words are used.
    DEVICE void finish_now() {
        UNROLL for (int k = 0; k < Rule::PARTICLE_WORDS; ++k)
            asm volatile("" : "+r"(particle.word[k]));
        UNROLL for (int n = 0; n < 4 * CHUNKS * Rule::VARIABLE_WORDS; ++n)
            asm volatile("" : "+r"(chunk[n / 4 % CHUNKS].rule[n / 4 / CHUNKS].word[n % 4]));
    }
};

struct RegisterParticle {
    const Swarm& swarm;
    const Rule& rule;
    const ParticleSlot slot;
    Slice slices[CHUNKS];
    Score best_score;
    ParticleMemory memory;
    PreparedDraws prepared;
    int stale_copies = 0;  // of the two in global memory, under TWO_PBESTS

    DEVICE RegisterParticle(const Swarm& swarm, const Rule& rule, ParticleSlot slot)
        : swarm(swarm), rule(rule), slot(slot), slices{}, best_score{}, memory{} {}

    DEVICE Candidate candidate() const { return Candidate{best_score, slot.particle}; }

    // Under ALWAYS_REPLACE even in an empty slot, so that the compiler can drop the old pBest.
    DEVICE bool improves(Score score) const {
        return Rule::ALWAYS_REPLACE || (slot.active && replaces_pbest(score, best_score));
    }

    DEVICE bool beats(Score gbest_score) const {
        return slot.active && better(best_score, gbest_score);
    }

    template <bool START> DEVICE ParticleWords draw(int generation) const {
        const CounterDraws draws(swarm, generation, slot.run, slot.particle);
        ParticleWords words;
        words.particle = draw_particle(draws);
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            words.chunk[chunk] = draw_slice<START>(draws, lane_offset(chunk));
            if (PREPARED_ENTRIES && Rule::VARIABLE_WORDS)
                words.chunk[chunk].rule[0] = prepared.draw(draws, chunk);
        }
        return words;
    }

    // Moves x, and returns its score. The memory learns of that, but pBest stays.
    template <bool START>
    DEVICE Score move(int generation, const ParticleWords& words, const LaneRow& gbest) {
        const Particle particle =
            describe_particle(swarm, generation, slot.run, slot.particle, words.particle, memory);
        Scorer scorer = scorer_for(swarm, slot, CHUNKS);
        const PeersOfLane<START> peers(swarm, rule, particle, slot.run, words.chunk);
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const auto row_of = [&](int k) { return peers.row(chunk, k); };
            move_slice_by<START>(swarm, rule, particle, row_of, words.chunk[chunk],
                                 lane_offset(chunk), gbest.chunk[chunk], slices[chunk]);
            scorer.add(chunk, slices[chunk].x);
        }
        forget_padding();
        const Score score = scorer.score();
        if constexpr (REMEMBERS) memory = memory_after(swarm, particle, score, best_score);
        return score;
    }

    // So that the compiler need neither compute it nor keep it.
    DEVICE void forget_padding() {
        Slice& last = slices[CHUNKS - 1];
        UNROLL for (int j = KNOWN_DIM % 4; j > 0 && j < 4; ++j) {
            last.x.value[j] = last.pbest.value[j] = 0;
            UNROLL for (int k = 0; k < Rule::ARRAYS; ++k) last.extra[k].value[j] = 0;
        }
    }

    DEVICE void keep_as_pbest(Score score) {
        best_score = score, stale_copies = 2;
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) slices[chunk].pbest = slices[chunk].x;
    }

    DEVICE void start() { keep_as_pbest(move<true>(0, draw<true>(0), LaneRow{})); }

    // As `generation` left it, with x in the given row.
    DEVICE void load(int generation, const real* x) {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const int i = lane_offset(chunk);
            if (!is_mine(chunk)) continue;
            Slice& slice = slices[chunk];
            slice.pbest = load4(pbest_row(swarm, generation, slot.run, slot.particle) + i);
            slice.x = load4(x + i);
            UNROLL for (int k = 0; k < Rule::ARRAYS; ++k)
                slice.extra[k] = load4(extra_row(swarm, k, slot.run, slot.particle) + i);
        }
        forget_padding();
        stale_copies = 1;
        if (slot.active) best_score = pbest_score(swarm, generation, slot.run, slot.particle);
        if (REMEMBERS && slot.active) memory = ParticleMemory::load(swarm, slot.run, slot.particle);
    }

    DEVICE void load(int generation) { load(generation, x_row(swarm, slot.run, slot.particle)); }

    DEVICE void write_x(real* row) const {
        write(row, [](const Slice& slice) { return slice.x; });
    }

    DEVICE void write_pbest(real* row) const {
        each_pbest4([=](int i, const Real4& values) { store4(row + i, values); });
    }

    // Calls visit(i, values) for this lane's part of pBest.
    template <class Visit> DEVICE void each_pbest4(Visit visit) const {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            if (is_mine(chunk)) visit(lane_offset(chunk), slices[chunk].pbest);
    }

    // What the rule keeps, for each variable and for the particle.
    DEVICE void store_extras() const {
        UNROLL for (int k = 0; k < Rule::ARRAYS; ++k)
            write(extra_row(swarm, k, slot.run, slot.particle),
                  [k](const Slice& slice) { return slice.extra[k]; });
        if (REMEMBERS && slot.active && lane() == 0) memory.store(swarm, slot.run, slot.particle);
    }

    DEVICE void store_pbest(int generation) const {
        write_pbest(pbest_row(swarm, generation, slot.run, slot.particle));
        if (slot.active && lane() == 0)
            pbest_score(swarm, generation, slot.run, slot.particle) = best_score;
    }

    // All that a move changes.
    DEVICE void store_move() const {
        write_x(x_row(swarm, slot.run, slot.particle));
        store_extras();
    }

  private:
    DEVICE bool is_mine(int chunk) const {
        return slot.active && (chunk + 1 < CHUNKS || lane_offset(chunk) < swarm.stride);
    }

    template <class Pick> DEVICE void write(real* row, Pick pick) const {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            if (is_mine(chunk)) store4(row + lane_offset(chunk), pick(slices[chunk]));
    }
};

}  // namespace cuda_sso
