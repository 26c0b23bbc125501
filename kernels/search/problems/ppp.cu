// The permuted perceptron problem: find signs V for which S = AV has a given histogram.
//
// A bit of x is 1 for +1 and 0 for -1. A row's level is the number of its entries that agree with
// V, so S = 2 level - n. The cost is the sum over levels of weight x |rows there - rows wanted|,
// and sso/discrete/problems/perceptron.py sets the two so that this is the usual cost.
//
// The rows at a level are a set of bits, so a move counts 32 rows at a time, and needs no histogram
// of its own. It counts from the lowest level up. Negative S come first and weigh most, so a move
// that loses on them is dropped before the histogram proper.
constexpr int MOST_FLIPS = 3;

struct Problem : Basics {
    // A move looks at so many levels beyond each end, where no row can be.
    static constexpr int MARGIN = FLIPS;

    struct alignas(16) Level {
        u32 rows[WORDS];
        int count;
    };

    struct Range { int low, high, side; };

    const Data<u32> columns = array<u32>(0);  // a bit for each row whose entry is +1
    const Data<int> weight = array<int>(1), wanted = array<int>(2);
    const Data<int> facts = array<int>(3);  // rows, and the lowest and highest level that is wanted
    const int height = n + 1 + 2 * MARGIN;

    Level* const sides = notes<Level>(2 * height);  // a move reads one side and writes the other
    int* const level_of_row = notes<int>(32 * WORDS);
    Range* const range = notes<Range>(1);  // of the levels that have or want rows

    DEVICE Level* levels(int side) const { return sides + side * height + MARGIN; }

    // falling[t] gets the rows that lose t agreements and gain FLIPS - t by this move.
    DEVICE void sort_rows(Flip move, bool is_made, u32 (&falling)[FLIPS + 1][WORDS]) const {
        UNROLL for (int w = 0; w < WORDS; ++w) {
            UNROLL for (int t = 0; t <= FLIPS; ++t) falling[t][w] = t ? 0 : ~0u;
            UNROLL for (int k = 0; k < FLIPS; ++k) {
                const u32 agree = columns(move.bit[k], w) ^ u32((x[move.bit[k]] ^ is_made) - 1);
                UNROLL for (int t = k + 1; t >= 0; --t)
                    falling[t][w] = (falling[t][w] & ~agree) | (t ? falling[t - 1][w] & agree : 0);
            }
        }
    }

    DEVICE void note_range(Team& team, int low, int high, int side) const {
        team.sync();
        if (team.rank() != 0) return;
        while (low < facts[1] && !levels(side)[low].count) ++low;
        while (high > facts[2] && !levels(side)[high].count) --high;
        *range = {low, high, side};
    }

    DEVICE void prepare(Team& team) const {
        each(team, facts[0], [&](int row) {
            int level = 0;
            for (int j = 0; j < n; ++j) level += int(columns(j, row / 32) >> row % 32 & 1) == x[j];
            level_of_row[row] = level;
        });
        team.sync();
        each(team, height, [&](int k) {
            Level level{};
            UNROLL for (int w = 0; w < WORDS; ++w) {
                for (int row = 32 * w; row < smaller(32 * w + 32, facts[0]); ++row)
                    level.rows[w] |= u32(level_of_row[row] == k - MARGIN) << row % 32;
                level.count += count_bits(level.rows[w]);
            }
            sides[k] = level;
        });
        note_range(team, 0, n, 0);
    }

    DEVICE void moved(Team& team, Flip made) const {
        const Range old = *range;
        u32 falling[FLIPS + 1][WORDS];
        sort_rows(made, true, falling);
        const int low = old.low - FLIPS, high = old.high + FLIPS;
        each(team, high - low + 1, [&](int k) {
            Level level{};
            UNROLL for (int t = 0; t <= FLIPS; ++t) {
                const int from = low + k + 2 * t - FLIPS;
                if (from < old.low || from > old.high) continue;
                UNROLL for (int w = 0; w < WORDS; ++w)
                    level.rows[w] |= levels(old.side)[from].rows[w] & falling[t][w];
            }
            UNROLL for (int w = 0; w < WORDS; ++w) level.count += count_bits(level.rows[w]);
            levels(!old.side)[low + k] = level;
        });
        note_range(team, low, high, !old.side);
    }

    // The instance's tables begin at level -MOST_FLIPS.
    DEVICE int miss(int level, int rows) const {
        const int gap = rows - wanted[level + MOST_FLIPS];
        return weight[level + MOST_FLIPS] * larger(gap, -gap);
    }

    DEVICE Cost cost() const {
        Cost sum = 0;
        for (int level = range->low; level <= range->high; ++level)
            sum += miss(level, levels(range->side)[level].count);
        return sum;
    }

    DEVICE Change change(Flip move, Change bar) const {
        const Range now = *range;
        u32 falling[FLIPS + 1][WORDS];
        sort_rows(move, false, falling);
        // arriving[k] counts the rows that end at the level from - FLIPS + k.
        int arriving[2 * FLIPS + 1] = {};
        Change sum = -Change(current);
        for (int from = now.low; from <= now.high && sum < bar; ++from) {
            const Level level = levels(now.side)[from];
            int rising = level.count;
            UNROLL for (int t = 1; t <= FLIPS; ++t) {
                int rows = 0;
                UNROLL for (int w = 0; w < WORDS; ++w)
                    rows += count_bits(level.rows[w] & falling[t][w]);
                arriving[2 * (FLIPS - t)] += rows;
                rising -= rows;
            }
            sum += miss(from - FLIPS, arriving[0]);
            arriving[2 * FLIPS] = rising;
            UNROLL for (int k = 0; k < 2 * FLIPS; ++k) arriving[k] = arriving[k + 1];
        }
        if (sum >= bar) return sum;
        UNROLL for (int k = 0; k < 2 * FLIPS; ++k)
            sum += miss(now.high + 1 - FLIPS + k, arriving[k]);
        return sum;
    }
};
