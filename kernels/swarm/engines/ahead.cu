// The fused engine's ahead form: a run lies in the registers of many blocks, which seldom meet.
//
// A particle reads nothing of the swarm but gBest, and gBest seldom changes. So each warp saves its
// particles in shared memory and runs a window of generations alone, stopping if it beats gBest.
// Then the blocks meet. A warp that ran past the first news restores its particles and replays up
// to it, with the same draws. Every result is that of a barrier after each generation.
// A rule with peers reads more than gBest, so its windows are one generation long.
// Limits: those of group.cuh; a seat for each particle; a row has exactly CHUNKS chunks.
#include "../group.cuh"
#include "../hand.cuh"

// With one Philox call a generation is one long chain, so the next one's words are drawn meanwhile.
constexpr bool DRAW_EARLY = SEATS * CHUNKS * Rule::VARIABLE_WORDS == 1;

// Balances the meetings against the generations that news would waste, if it comes every `gap`.
DEVICE int window_length(const Swarm& swarm, int gap) {
    return TWO_PBESTS ? 1 : int(larger(1.0f, sqrtf(swarm.meeting_cost * float(gap))));
}

// All that a generation may change.
struct Snapshot {
    Score scores[SEATS];

    // Calls copy(what the hand has, what is saved) for each part.
    template <class Copy> DEVICE void each_part(Hand& hand, Copy copy) {
        Real4* place = static_cast<Real4*>(launch_shared_memory()) + threadIdx.x;
        const auto copy_quad = [&](Real4& quad) { copy(quad, *place), place += blockDim.x; };
        hand.each([&](Held& held, int seat) {
            copy(held.best_score, scores[seat]);
            UNROLL for (Slice& slice : held.slices) {
                copy_quad(slice.x), copy_quad(slice.pbest);
                UNROLL for (int k = 0; k < Rule::ARRAYS; ++k) copy_quad(slice.extra[k]);
            }
            held.forget_padding();
        });
    }
};

// Does the generations after `done`, up to `last` or this warp's news. Returns the last one done.
// Under DRAW_EARLY, `next` has the words of the first generation not done, before and after.
DEVICE int run_alone(Hand& hand, const Leader& leader, HeldWords& next, int done, int last) {
    const LaneRow gbest = DRAW_EARLY ? leader.gbest() : LaneRow{};
    const auto drawn_early = [&](const Held& held) {
        const HeldWords words = next;
        next = held.draw<false>(done + 1);
        return words;
    };
    do {
        ++done;
        const bool improved = DRAW_EARLY ? hand.advance(done, gbest, drawn_early)
                                         : hand.advance(done, leader.gbest());
        if (improved && __any_sync(WHOLE_WARP, hand.beats(leader.score))) break;
    } while (done < last);
    return done;
}

DEVICE void advance_run(const Swarm& swarm, const Rule& rule, Group& group, int run) {
    Hand hand(swarm, rule, [&](int nth) { return group.seat(run, nth); });
    Leader leader(swarm, run, group.rank() == 0);
    const auto meet = [&](int generation, News mine) {
        hand.show_peers(generation);
        return group.meet(mine, [&](int particle, auto post) { hand.share(particle, post); });
    };

    int done = swarm.generation - 1;
    if (done < 0) group.adopt(meet(++done, hand.start()), leader);
    else hand.load(done);

    HeldWords next = hand.held.draw<false>(done + 1);
    for (int usual_gap = done / 8; done < leader.last;) {
        const int window = window_length(swarm, larger(usual_gap, done - leader.since));
        const int last = smaller(done + window, leader.last);
        Snapshot snapshot{};
        if (window > 1) snapshot.each_part(hand, [](auto& now, auto& saved) { saved = now; });

        const int reached = run_alone(hand, leader, next, done, last);
        const News news = meet(reached, hand.news(reached, leader.score));
        if (!TWO_PBESTS && news.generation < reached) {
            snapshot.each_part(hand, [](auto& now, auto& saved) { now = saved; });
            next = hand.held.draw<false>(done + 1);
            run_alone(hand, leader, next, done, news.generation);
        }
        done = smaller(last, news.generation);
        if (news) {
            usual_gap = (usual_gap + done - leader.since) / 2;
            if (done < last) __syncthreads();  // replays still read the old gBest
            group.adopt(news, leader);
        }
    }
    hand.store(done);
    leader.store();
}

KERNEL(MAX_BLOCK) void run_ahead(const Swarm swarm) {
    const Rule rule = make_rule(swarm);
    Group group(swarm);
    for (int run = group.number(); run < swarm.runs; run += group.count())
        if (goes_on(swarm, swarm.generation, run)) advance_run(swarm, rule, group, run);
}
