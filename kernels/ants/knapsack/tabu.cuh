// Tabu search over the (1, 1) exchanges, through packings that are overweight.
//
// Under many constraints the best packings are rare tight fits, with no feasible neighbours. So a
// step takes the best exchange even if it overloads, at a penalty that rises while the packing is
// overweight and falls while it fits. Every other ant starts with one item too many. Only packings
// that fit, by the exact weights, are kept.
//
// A lane takes one item that may come in, and weighs it against each of the 32 that may go out.
// These scores are float32, and are summed in the same order on a CPU.
#pragma once

#include "lists.cuh"

namespace cuda_sso {

struct Search : Lists {
    static constexpr int WIDTH = 32, MINE = WIDTH / LANES, LEAST_TENURE = 1, TENURES = 2;
    static constexpr float LEAST_FIRST_PENALTY = 3, PENALTY_STEP = 1.03f;

    struct alignas(16) Shares { float of[4]; };

    struct Walker {
        Cost cost;
        float penalty;
        int extra;  // the item too many, or -1
    };

    // `packed` and `slack` stay those of the best packing.
    Walker* const walker = allocator.take<Walker>(1);
    Weight* const spare = allocator.take<Weight>(m);  // the walker's slack, which may be negative
    int* const until = allocator.take<int>(2 * WIDTH);
    Shares* const spaces = allocator.take<Shares>(WIDTH);  // with each listed item out
    float* const losses = allocator.take<float>(WIDTH);
    const Data<float> scales;  // 1 / capacity
    const Data<float> worths;  // the profits, where the mean dual of a capacity is 1

    DEVICE Search(const Job& job, AntWorkspace workspace)
        : Lists(job, workspace), scales(array<float>(job, SCALES)),
          worths(array<float>(job, WORTHS)) {}

    DEVICE void begin(const Job& job, Team& team, Ant& ant) const {
        Choice<int> first_left = Choice<int>::idle();
        for (int k = lane(); k < n && first_left.index == NOBODY; k += LANES)
            if (!packed[k] && profits[k]) first_left = {k, Index(k)};
        const int extra = further_word(ant.word, -1) & 1 ? int(join_warp(first_left).index) : -1;
        list(team, [&](int item) { return packed[item] || item == extra; });
        each(team, m, [&](int c) { spare[c] = slack[c] - (extra < 0 ? 0 : by_item(extra, c)); });
        each(team, 2 * WIDTH, [&](int k) { until[k] = 0; });
        const float penalty = LEAST_FIRST_PENALTY * (8 + below(further_word(ant.word, -2), 24)) / 8;
        const Cost cost = ant.cost - (extra < 0 ? 0 : profits[extra]);
        if (team.rank() == 0) *walker = {cost, penalty, extra};
    }

    // A GPU clamps to 0 and 1 for free. From 1 up, the exchange is refused whatever the amount.
    static DEVICE float excess(float share) {
#ifdef __CUDA_ARCH__
        return __saturatef(share);
#else
        return share > 0 ? share : 0;
#endif
    }

    DEVICE Shares shares_of(Four weights, int first) const {
        Shares shares;
        UNROLL for (int c = 0; c < 4; ++c) shares.of[c] = float(weights.of[c]) * scales[first + c];
        return shares;
    }

    // A list that is short repeats its first item, which is tabu there.
    DEVICE int item_or_first(Side side, int k) const {
        return item(side, k < counts[side] ? k : 0);
    }

    DEVICE float worth_unless_tabu(Side side, int k, int step) const {
        const bool is_free = k < counts[side] && until[side * WIDTH + k] <= step;
        return is_free ? worths[item(side, k)] : side == OUT ? INFINITY : -INFINITY;
    }

    // Its index is WIDTH x the place of the item that comes in + that of the one that goes out.
    DEVICE Choice<float> best_exchange(Team& team, int step, float penalty) const {
        float overloads[WIDTH][MINE] = {};
        for (int four = 0; four < m / 4; ++four) {
            const Four *row = by_fours + four * n, left = ((const Four*)spare)[four];
            float coming[4][MINE];
            team.sync();
            for (int mine = 0; mine < MINE; ++mine) {
                const int k = mine + lane();
                spaces[k] = shares_of(left + row[item_or_first(OUT, k)], 4 * four);
                const Shares shares = shares_of(row[item_or_first(IN, k)], 4 * four);
                UNROLL for (int c = 0; c < 4; ++c) coming[c][mine] = shares.of[c];
            }
            team.sync();
            UNROLL_ON_GPU for (int out = 0; out < WIDTH; ++out) {
                const Shares space = spaces[out];
                UNROLL_ON_GPU for (int mine = 0; mine < MINE; ++mine)
                    UNROLL for (int c = 0; c < 4; ++c)
                        overloads[out][mine] += excess(coming[c][mine] - space.of[c]);
            }
        }

        float gains[MINE], least[MINE];
        int best_out[MINE];
        for (int mine = 0; mine < MINE; ++mine) {
            losses[mine + lane()] = worth_unless_tabu(OUT, mine + lane(), step);
            gains[mine] = worth_unless_tabu(IN, mine + lane(), step);
            least[mine] = INFINITY, best_out[mine] = 0;
        }
        team.sync();
        UNROLL_ON_GPU for (int out = 0; out < WIDTH; ++out)
            UNROLL_ON_GPU for (int mine = 0; mine < MINE; ++mine) {
                // Less than a whole capacity too much keeps the slack within its type.
                const float over = overloads[out][mine], score = losses[out] + penalty * over;
                const bool is_best = (over < 1) & (score < least[mine]);
                least[mine] = is_best ? score : least[mine];
                best_out[mine] = is_best ? out : best_out[mine];
            }
        Choice<float> best = Choice<float>::idle();
        for (int mine = 0; mine < MINE; ++mine) {
            const Index index = WIDTH * (mine + lane()) + best_out[mine];
            best = join(best, {least[mine] - gains[mine], index});
        }
        return join_warp(best);
    }

    DEVICE void keep(Team& team, int extra) const {
        if (extra >= 0 && team.rank() == 0) packed[extra] = true;
        team.sync();
        each(team, counts[OUT], [&](int k) { packed[item(OUT, k)] = true; });
        each(team, counts[IN], [&](int k) { packed[item(IN, k)] = false; });
        each(team, m, [&](int c) { slack[c] = spare[c]; });
    }

    DEVICE void exchange(Team& team, Ant& ant, Walker now, int out, int in) const {
        const int leaving = item(OUT, out), coming = item(IN, in);
        int is_over = 0;
        for (int c = lane(); c < m; c += LANES)
            is_over |= (spare[c] += by_item(leaving, c) - by_item(coming, c)) < 0;
        const bool fits = !ballot(is_over);
        now.cost += profits[leaving] - profits[coming];
        now.penalty = fits ? now.penalty / PENALTY_STEP : now.penalty * PENALTY_STEP;
        now.penalty = smaller(larger(now.penalty, 0x1p-10f), 0x1p20f);
        team.sync();
        if (team.rank() == 0) {
            const u32 word = further_word(ant.word, -3 - ant.cursor);
            const int free_from = ant.cursor + 1 + LEAST_TENURE;
            item(OUT, out) = coming, until[OUT * WIDTH + out] = free_from + below(word, TENURES);
            item(IN, in) = leaving, until[IN * WIDTH + in] = free_from + below(word << 16, TENURES);
            *walker = now;
        }
        if (fits && now.cost < ant.cost) ant.cost = now.cost, keep(team, now.extra);
    }

    DEVICE i64 step(const Job& job, Team& team, Ant& ant) const {
        const Walker now = *walker;
        const bool can_move = counts[OUT] && counts[IN];
        if (can_move) {
            const Choice<float> best = best_exchange(team, ant.cursor, now.penalty);
            if (best.amount < INFINITY)
                exchange(team, ant, now, best.index % WIDTH, best.index / WIDTH);
            ant.scans += 1;
        }
        team.sync();
        ant.is_over = ++ant.cursor >= job.steps || !can_move;
        if (ant.is_over) ant.cost += fill(team);
        return WIDTH * WIDTH * (1 + m / 32);
    }
};

}  // namespace cuda_sso
