// The fused engine's ahead form: a run lies in the registers of many blocks, with few barriers.
//
// A particle reads nothing of the swarm but gBest, and gBest seldom changes. So each warp saves its
// particles in shared memory and runs a window of generations alone, stopping if it beats gBest.
// Then comes a barrier. A warp that ran past the first improvement restores its particles and
// replays up to it, with the same draws. Every result is that of a barrier after each generation.
// A rule with peers reads more than gBest, so it does have that barrier.
// Limits: those of group.cuh; a slot for each particle; a row has exactly CHUNKS chunks.
#include "group.cuh"
#include "register_tile.cuh"

namespace cuda_sso {

// A generation of one Philox call is one long chain. A warp that has a scheduler to itself then
// overlaps several generations, and any other draws the next one's words meanwhile. With peers
// there is a barrier to fill instead, if the words take few registers.
constexpr int PHILOX_CALLS = SLOTS * CHUNKS * Rule::VARIABLE_WORDS;
constexpr int OVERLAP = Rule::ALWAYS_REPLACE ? 1 : CUDA_SSO_OVERLAP;
constexpr bool DRAW_EARLY = !TWO_PBESTS && OVERLAP == 1 && PHILOX_CALLS == 1;
constexpr bool DRAW_AT_BARRIER = TWO_PBESTS && SLOTS == 1 && PHILOX_CALLS <= 4;
static_assert(OVERLAP == 1 || (SLOTS * CHUNKS == 1 && !TWO_PBESTS && !REMEMBERS));

// Balances the barriers against the generations that an improvement every `gap` would waste.
DEVICE int window_length(const Swarm& swarm, int gap) {
    const int length = int(larger(1.0f, sqrtf(swarm.barrier_cost * float(gap))));
    return length < OVERLAP ? length : (length + OVERLAP / 2) / OVERLAP * OVERLAP;
}

// All that a generation may change.
struct Snapshot {
    Score scores[SLOTS];
    ParticleMemory memories[SLOTS];

    // Calls copy(what the tile has, what is saved) for each part.
    template <class Copy> DEVICE void each_part(RegisterTile& tile, Copy copy) {
        Real4* place = static_cast<Real4*>(after_prepared_draws()) + threadIdx.x;
        const auto copy4 = [&](Real4& values) { copy(values, *place), place += blockDim.x; };
        tile.each([&](RegisterParticle& held, int slot) {
            copy(held.best_score, scores[slot]);
            if constexpr (REMEMBERS) copy(held.memory, memories[slot]);
            UNROLL for (Slice& slice : held.slices) {
                copy4(slice.x), copy4(slice.pbest);
                UNROLL for (int k = 0; k < Rule::ARRAYS; ++k) copy4(slice.extra[k]);
            }
            held.forget_padding();
        });
    }
};

// Does the generations after `done`, up to `last` or until this warp beats gBest. Returns the last.
// If words are drawn early, `next` has those of the first generation not done.
DEVICE int run_alone(RegisterTile& tile, const SharedGbest& gbest, ParticleWords& next, int done,
                     int last) {
    const LaneRow row = DRAW_EARLY ? gbest.for_lane() : LaneRow{};
    const auto drawn_early = [&](const RegisterParticle& held) {
        const ParticleWords words = next;
        next = held.draw<false>(done + 1);
        return words;
    };
    do {
        ++done;
        const bool improved = DRAW_EARLY ? tile.advance(done, row, drawn_early)
                                         : tile.advance(done, gbest.for_lane());
        if (improved && __any_sync(WHOLE_WARP, tile.beats(gbest.score))) break;
    } while (done < last);
    return done;
}

// The same, OVERLAP generations at a time. They are done as if none would change a pBest, which
// seldom changes, and are kept up to the first that does.
DEVICE int run_overlapped(RegisterParticle& held, const SharedGbest& gbest, int done, int last) {
    const LaneRow row = gbest.for_lane();
    do {
        Slice after[OVERLAP];
        Score scores[OVERLAP];
        bool improved = false;
        UNROLL for (int k = 0; k < OVERLAP; ++k) {
            const int generation = smaller(done + 1 + k, last);
            scores[k] = held.move<false>(generation, held.draw<false>(generation), row);
            after[k] = held.slices[0], improved |= held.improves(scores[k]);
        }
        if (!__any_sync(WHOLE_WARP, improved | (done + OVERLAP > last))) {
            done += OVERLAP;
            continue;
        }
        UNROLL for (int k = 0; k < OVERLAP; ++k) {
            held.slices[0] = after[k], improved = held.improves(scores[k]);
            if (improved) held.keep_as_pbest(scores[k]);
            if (++done == last || __any_sync(WHOLE_WARP, improved)) break;
        }
        if (__any_sync(WHOLE_WARP, held.beats(gbest.score))) break;
    } while (done < last);
    return done;
}

DEVICE void advance_in_windows(const Swarm& swarm, Group& group, RegisterTile& tile,
                               SharedGbest& gbest) {
    const auto barrier = [&](Improvement mine) {
        return group.barrier(mine, [&](int particle, auto post) { tile.share(particle, post); });
    };
    int done = swarm.generation - 1;
    if (done < 0) ++done, group.adopt(barrier(tile.start()), gbest);
    else tile.load(done);

    ParticleWords next = tile.held.draw<false>(done + 1);
    for (int usual_gap = done / 8; done < gbest.last;) {
        const int window = window_length(swarm, larger(usual_gap, done - gbest.since));
        const int last = smaller(done + window, gbest.last);
        Snapshot snapshot{};
        if (window > 1) snapshot.each_part(tile, [](auto& now, auto& saved) { saved = now; });

        const auto run_until = [&](int generation) {
            return OVERLAP > 1 ? run_overlapped(tile.held, gbest, done, generation)
                               : run_alone(tile, gbest, next, done, generation);
        };
        const int reached = run_until(last);
        const Improvement found = barrier(tile.improvement(reached, gbest.score));
        if (found.generation < reached) {
            snapshot.each_part(tile, [](auto& now, auto& saved) { now = saved; });
            next = tile.held.draw<false>(done + 1);
            run_until(found.generation);
        }
        done = smaller(last, found.generation);
        if (found) {
            usual_gap = (usual_gap + done - gbest.since) / 2;
            if (done < last) __syncthreads();  // replays still read the old gBest
            group.adopt(found, gbest);
        }
    }
    tile.store(done);
}

// With peers, all pBests lie in global memory. A new gBest is loaded from there at the same time as
// the peers are, and reaches shared memory only for the generations after that.
DEVICE void advance_in_step(const Swarm& swarm, Group& group, RegisterTile& tile,
                            SharedGbest& gbest) {
    int done = swarm.generation - 1;
    ParticleWords next;
    const real* newest = nullptr;
    const auto barrier = [&](Improvement mine) {
        tile.show_peers(done);
        const Improvement found = group.barrier_in_step(done, mine, [&] {
            if (DRAW_AT_BARRIER) next = tile.held.draw<false>(done + 1), next.finish_now();
        });
        newest = found ? pbest_row(swarm, done, gbest.run, found.best.particle) : nullptr;
        if (found) gbest.replace(done, found.best.score);
    };
    if (done < 0) ++done, barrier(tile.start());
    else tile.load(done), next = tile.held.draw<false>(done + 1);

    while (done < gbest.last) {
        const LaneRow row = lane_row(swarm, newest ? newest : gbest.row);
        if (DRAW_AT_BARRIER) tile.advance(++done, row, [&](const auto&) { return next; });
        else tile.advance(++done, row);
        if (newest) gbest.copy_row(newest);
        barrier(tile.improvement(done, gbest.score));
    }
    if (newest) gbest.copy_row(newest);
    __syncthreads();
    tile.store(done);
}

KERNEL(MAX_BLOCK) void run_ahead(const Swarm swarm) {
    const Rule rule = make_rule(swarm);
    Group group(swarm);
    for (int run = group.number(); run < swarm.runs; run += group.count()) {
        if (!goes_on(swarm, swarm.generation, run)) continue;
        RegisterTile tile(swarm, rule, [&](int nth) { return group.slot(run, nth); });
        SharedGbest gbest(swarm, run, group.rank() == 0);
        if (TWO_PBESTS) advance_in_step(swarm, group, tile, gbest);
        else advance_in_windows(swarm, group, tile, gbest);
        gbest.store();
    }
}

}  // namespace cuda_sso
