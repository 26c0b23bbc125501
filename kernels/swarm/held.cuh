// A particle that its team holds in registers, CHUNKS quads a lane.
//
// The resident, ahead and sweeping forms share it. A row has exactly CHUNKS chunks.
#pragma once

#include "wide_scorer.cuh"

template <bool WIDE> struct ScorerOf { using Type = Scorer; };
template <> struct ScorerOf<true> { using Type = WideScorer; };

struct HeldWords {
    SliceWords chunk[CHUNKS];
};

struct Held {
    const Swarm& swarm;
    const Rule& rule;
    const Seat seat;
    Slice slices[CHUNKS];
    real best_score;

    DEVICE Held(const Swarm& swarm, const Rule& rule, Seat seat)
        : swarm(swarm), rule(rule), seat(seat), slices{}, best_score(0) {}

    DEVICE Candidate candidate() const { return Candidate{best_score, seat.particle}; }

    DEVICE bool improves(real score) const { return seat.taken && better(score, best_score); }

    DEVICE bool beats(real gbest_score) const {
        return seat.taken && better(best_score, gbest_score);
    }

    template <bool START> DEVICE HeldWords draw(int generation) const {
        const CounterDraws draws(swarm, generation, seat.run, seat.particle);
        HeldWords words;
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            words.chunk[chunk] = draw_slice<START>(draws, quad_start(chunk));
        return words;
    }

    // Moves x, and returns its score.
    template <bool START>
    DEVICE real move(int generation, const HeldWords& words, const LaneRow& gbest) {
        const Particle particle =
            describe_particle(swarm, generation, seat.run, seat.particle,
                              CounterDraws(swarm, generation, seat.run, seat.particle));
        typename ScorerOf<WIDE_TEAM>::Type scorer(swarm, seat, CHUNKS);
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            move_slice<START>(swarm, rule, particle, seat.run, words.chunk[chunk],
                              quad_start(chunk), gbest.chunk[chunk], slices[chunk]);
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

    DEVICE void keep_as_pbest(real score) {
        best_score = score;
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) slices[chunk].pbest = slices[chunk].x;
    }

    DEVICE void start() { keep_as_pbest(move<true>(0, draw<true>(0), LaneRow{})); }

    // As `generation` left it, with x in the given row.
    DEVICE void load(int generation, const real* x) {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const int i = quad_start(chunk);
            if (!is_mine(chunk)) continue;
            Slice& slice = slices[chunk];
            slice.pbest = load_quad(pbest_row(swarm, generation, seat.run, seat.particle) + i);
            slice.x = load_quad(x + i);
            UNROLL for (int k = 0; k < Rule::ARRAYS; ++k)
                slice.extra[k] = load_quad(extra_row(swarm, k, seat.run, seat.particle) + i);
        }
        forget_padding();
        if (seat.taken) best_score = pbest_score(swarm, generation, seat.run, seat.particle);
    }

    DEVICE void load(int generation) { load(generation, x_row(swarm, seat.run, seat.particle)); }

    DEVICE void write_x(real* row) const {
        write(row, [](const Slice& slice) { return slice.x; });
    }

    // Calls visit(i, quad) for this lane's part of pBest.
    template <class Visit> DEVICE void each_pbest_quad(Visit visit) const {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            if (is_mine(chunk)) visit(quad_start(chunk), slices[chunk].pbest);
    }

    DEVICE void store_extras() const {
        UNROLL for (int k = 0; k < Rule::ARRAYS; ++k)
            write(extra_row(swarm, k, seat.run, seat.particle),
                  [k](const Slice& slice) { return slice.extra[k]; });
    }

    DEVICE void store_pbest(int generation) const {
        write(pbest_row(swarm, generation, seat.run, seat.particle),
              [](const Slice& slice) { return slice.pbest; });
        if (seat.taken && lane() == 0)
            pbest_score(swarm, generation, seat.run, seat.particle) = best_score;
    }

    // If the rule has peers, each generation has stored pBest for them already.
    DEVICE void store(int generation) const {
        write_x(x_row(swarm, seat.run, seat.particle));
        store_extras();
        if (!TWO_PBESTS) store_pbest(generation);
    }

  private:
    DEVICE bool is_mine(int chunk) const {
        return seat.taken && (chunk + 1 < CHUNKS || quad_start(chunk) < swarm.stride);
    }

    template <class Pick> DEVICE void write(real* row, Pick pick) const {
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk)
            if (is_mine(chunk)) store_quad(row + quad_start(chunk), pick(slices[chunk]));
    }
};
