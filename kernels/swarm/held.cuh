// A particle that its team holds in registers, CHUNKS quads a lane.
//
// All fused GPU forms but streaming share it. A row has exactly CHUNKS chunks.
#pragma once

#include "scorer.cuh"

struct HeldWords {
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

struct Held {
    const Swarm& swarm;
    const Rule& rule;
    const Seat seat;
    Slice slices[CHUNKS];
    Score best_score;

    DEVICE Held(const Swarm& swarm, const Rule& rule, Seat seat)
        : swarm(swarm), rule(rule), seat(seat), slices{}, best_score{} {}

    DEVICE Candidate candidate() const { return Candidate{best_score, seat.particle}; }

    // Under ALWAYS_REPLACE even in an empty seat, so that the compiler can drop the old pBest.
    DEVICE bool improves(Score score) const {
        return Rule::ALWAYS_REPLACE || (seat.taken && replaces_pbest(score, best_score));
    }

    DEVICE bool beats(Score gbest_score) const {
        return seat.taken && better(best_score, gbest_score);
    }

    template <bool START> DEVICE HeldWords draw(int generation) const {
        const CounterDraws draws(swarm, generation, seat.run, seat.particle);
        HeldWords words;
        words.particle = draw_particle(draws);
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            words.chunk[chunk] = draw_slice<START>(draws, lane_offset(chunk));
        return words;
    }

    // Moves x, and returns its score.
    template <bool START>
    DEVICE Score move(int generation, const HeldWords& words, const LaneRow& gbest) {
        const Particle particle =
            describe_particle(swarm, generation, seat.run, seat.particle, words.particle);
        Scorer scorer(swarm, seat, CHUNKS);
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            move_slice<START>(swarm, rule, particle, seat.run, words.chunk[chunk],
                              lane_offset(chunk), gbest.chunk[chunk], slices[chunk]);
            scorer.add(chunk, slices[chunk].x);
        }
        forget_padding();
        return scorer.score();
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
        best_score = score;
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) slices[chunk].pbest = slices[chunk].x;
    }

    DEVICE void start() { keep_as_pbest(move<true>(0, draw<true>(0), LaneRow{})); }

    // As `generation` left it, with x in the given row.
    DEVICE void load(int generation, const real* x) {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const int i = lane_offset(chunk);
            if (!is_mine(chunk)) continue;
            Slice& slice = slices[chunk];
            slice.pbest = load4(pbest_row(swarm, generation, seat.run, seat.particle) + i);
            slice.x = load4(x + i);
            UNROLL for (int k = 0; k < Rule::ARRAYS; ++k)
                slice.extra[k] = load4(extra_row(swarm, k, seat.run, seat.particle) + i);
        }
        forget_padding();
        if (seat.taken) best_score = pbest_score(swarm, generation, seat.run, seat.particle);
    }

    DEVICE void load(int generation) { load(generation, x_row(swarm, seat.run, seat.particle)); }

    DEVICE void write_x(real* row) const {
        write(row, [](const Slice& slice) { return slice.x; });
    }

    DEVICE void write_pbest(real* row) const {
        each_pbest_quad([=](int i, const Real4& quad) { store4(row + i, quad); });
    }

    // Calls visit(i, quad) for this lane's part of pBest.
    template <class Visit> DEVICE void each_pbest_quad(Visit visit) const {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            if (is_mine(chunk)) visit(lane_offset(chunk), slices[chunk].pbest);
    }

    DEVICE void store_extras() const {
        UNROLL for (int k = 0; k < Rule::ARRAYS; ++k)
            write(extra_row(swarm, k, seat.run, seat.particle),
                  [k](const Slice& slice) { return slice.extra[k]; });
    }

    DEVICE void store_pbest(int generation) const {
        write_pbest(pbest_row(swarm, generation, seat.run, seat.particle));
        if (seat.taken && lane() == 0)
            pbest_score(swarm, generation, seat.run, seat.particle) = best_score;
    }

    // All that a move changes.
    DEVICE void store_move() const {
        write_x(x_row(swarm, seat.run, seat.particle));
        store_extras();
    }

  private:
    DEVICE bool is_mine(int chunk) const {
        return seat.taken && (chunk + 1 < CHUNKS || lane_offset(chunk) < swarm.stride);
    }

    template <class Pick> DEVICE void write(real* row, Pick pick) const {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            if (is_mine(chunk)) store4(row + lane_offset(chunk), pick(slices[chunk]));
    }
};
