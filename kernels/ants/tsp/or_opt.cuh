// 2-opt and Or-opt on neighbour lists. An Or-opt move may carry a stretch of any length.
//
// In Lin and Kernighan's terms, the edges t1-t2, t3-t4 and t5-t6 give way to t2-t3, t4-t5 and
// t6-t1, where t3 is a candidate of t2, t5 one of t4, and each partial gain is positive. The warp
// tries one t3 at a time: each half takes one t4, and its lanes take the t5. The best move of the
// first t3 that gains is made. If the tour is ASYMMETRIC, only stretches that keep their direction
// move.
//
// Only cities that are awake are looked at: those whose edges differ from the restart-best tour's,
// and those that a move touches.
#pragma once

#include "tour.cuh"

namespace cuda_sso {

struct Search : Problem {
    // What lies between t1 and t4 afterwards, where the tour ran t1 t2 ... t3 in the direction.
    enum Kind {
        TWO_OPT,       // t4 comes before t3
        TWO_FLIPS,     // the same, and then another reversal from t4 on
        EACH_FLIPPED,  // t4 comes after t3: t6 ... t2, t3 ... t5
        SWAPPED,       // the same, but t6 ... t3, t2 ... t5
        KINDS,
    };
    static constexpr int HALF = ON_GPU ? LANES / 2 : 1, MOVES_IN_A_LOOK = 64;

    const int words = (n + 31) / 32;
    u32* const awake = allocator.take<u32>(words);
    const Data<int> neighbours;
    const Data<Change> lengths;  // to them, in rising order

    DEVICE Search(const Job& job, AntWorkspace workspace)
        : Problem(job, workspace), neighbours(array<int>(job, NEIGHBOURS)),
          lengths(array<Change>(job, LENGTHS)) {}

    DEVICE void begin(const Job& job, Team& team, Ant& ant) const {
        const Value* const restart_best = restart_best_of(job, run);
        const auto is_new = [&](int from, int to) {
            return restart_best[from] != to && (ASYMMETRIC || restart_best[to] != from);
        };
        for (int word = 0; word < words; ++word) {
            u32 bits = 0;
            for (int bit = 0; bit < 32; bit += LANES) {
                const int city = 32 * word + bit + lane();
                const bool wakes = city < n && (!restart_best || is_new(beside(city, -1), city) ||
                                                is_new(city, beside(city, 1)));
                bits |= ballot(wakes) << bit;
            }
            if (team.rank() == 0) awake[word] = bits;
        }
    }

    // The cursor goes round the words, and stays at each until all of its cities sleep.
    DEVICE i64 step(const Job& job, Team& team, Ant& ant) const {
        for (int tried = 0; !awake[ant.cursor]; ++tried) {
            if (tried == words) return ant.is_over = true;
            ant.cursor = ant.cursor + 1 < words ? ant.cursor + 1 : 0;
        }
        const int bit = lowest_bit(awake[ant.cursor]);
        const Change change = look_at(job, team, 32 * ant.cursor + bit);
        team.sync();
        if (change == 0 && team.rank() == 0) awake[ant.cursor] &= ~(1u << bit);
        team.sync();
        ant.cost += change, ant.scans += 1;
        return MOVES_IN_A_LOOK + (change != 0) * n / 8;
    }

    // Makes a move if it finds one, and returns the change.
    DEVICE Change look_at(const Job& job, Team& team, int t2) const {
        for (int direction = -1; direction <= (ASYMMETRIC ? -1 : 1); direction += 2) {
            const int t1 = beside(t2, -direction);
            const Change removed = distance(t2, t1);
            for (int k = 0; k < job.candidates && lengths(t2, k) < removed; ++k) {
                const int t3 = neighbours(t2, k);
                if (t3 == t1 || (!ASYMMETRIC && t3 == beside(t2, direction))) continue;
                const Choice<Change> best = best_move(job, direction, t1, t2, t3, removed, k);
                if (best.index == NOBODY) continue;
                make_move(team, direction, t1, t2, t3, best.index);
                return best.amount;
            }
        }
        return 0;
    }

    // Rounding in the terms must not pass for a gain, or the search might never end.
    template <class... Terms> static DEVICE bool is_gain(Change change, Terms... terms) {
        if constexpr (IS_WHOLE<Change>) return change < 0;
        else return change < -1e-14 * (fabs(terms) + ...);
    }

    // A move's index is KINDS x t5's slot + its kind.
    DEVICE Choice<Change> best_move(const Job& job, int direction, int t1, int t2, int t3,
                                    Change first_removed, int t3_slot) const {
        const auto steps_to = [&](int to) { return wrapped(direction * (place[to] - place[t2])); };
        const int to_t3 = steps_to(t3);
        Choice<Change> best = Choice<Change>::idle();
        for (int after = lane() / HALF; after < 2; after += LANES / HALF) {
            if (ASYMMETRIC && !after) continue;
            const int t4 = beside(t3, after ? direction : -direction);
            const Change second_removed = distance(t4, t3);
            const Change open = lengths(t2, t3_slot) - first_removed - second_removed;
            const auto consider = [&](Index index, Change before, Change removed, Change added) {
                const Change change = before - removed + added;
                if (is_gain(change, first_removed, second_removed, open, before, removed))
                    best = join(best, {change, index});
            };
            if (!after) consider(TWO_OPT, open, 0, distance(t4, t1));
            for (int k = lane() % HALF; k < job.candidates && lengths(t4, k) < -open; k += HALF) {
                const int t5 = neighbours(t4, k), to_t5 = steps_to(t5);
                const auto close = [&](Kind kind, int side) {
                    const int t6 = beside(t5, side);
                    consider(KINDS * k + kind, open + lengths(t4, k), distance(t6, t5),
                             distance(t6, t1));
                };
                // Both halves of the warp make the first call together.
                if (after ? to_t5 < to_t3 : t5 != t3 && t5 != t1)
                    close(after ? SWAPPED : TWO_FLIPS, to_t5 < to_t3 ? direction : -direction);
                if (!ASYMMETRIC && after && to_t5 <= to_t3 && t5 != t2)
                    close(EACH_FLIPPED, -direction);
            }
        }
        return join_warp(best);
    }

    DEVICE void make_move(Team& team, int direction, int t1, int t2, int t3, Index index) const {
        const int kind = index % KINDS;
        const int t4 = beside(t3, kind >= EACH_FLIPPED ? direction : -direction);
        const int t5 = kind == TWO_OPT ? t4 : neighbours(t4, index / KINDS);
        const auto steps_to = [&](int to) { return wrapped(direction * (place[to] - place[t2])); };
        const bool is_ahead = kind != EACH_FLIPPED && steps_to(t5) < steps_to(t3);
        const int t6 = kind == TWO_OPT ? t4 : beside(t5, is_ahead ? direction : -direction);
        const int touched[] = {t1, t2, t3, t4, t5, t6};
        team.sync();
        if (team.rank() == 0)
            UNROLL for (int k = 0; k < 6; ++k) awake[touched[k] / 32] |= 1u << touched[k] % 32;
        if (kind == SWAPPED) {
            const bool forwards = direction > 0;
            return swap_stretches(team, forwards ? t2 : t3, forwards ? t6 : t5, forwards ? t4 : t1);
        }
        const bool each_flipped = kind == EACH_FLIPPED;
        flip(team, t1, t2, each_flipped ? t6 : t4);
        if (kind == TWO_OPT) return;
        flip(team, each_flipped ? t2 : t1, each_flipped ? t5 : t4, each_flipped ? t3 : t6);
    }

    // Reverses the path from `first` to `last` that leads away from `before`, or else the rest of
    // the tour, if that is shorter.
    DEVICE void flip(Team& team, int before, int first, int last) const {
        const bool forwards = beside(before, 1) == first;
        const int start = place[forwards ? first : last];
        const int count = wrapped(place[forwards ? last : first] - start) + 1;
        const bool is_short = 2 * count <= n;
        team.sync();
        reverse(team, is_short ? start : wrapped(start + count), is_short ? count : n - count);
    }

    // The tour is three stretches that begin at these cities, in this order. Swapping any two gives
    // the same cycle, so the longest stays.
    DEVICE void swap_stretches(Team& team, int a, int b, int c) const {
        int start = place[a], ahead = wrapped(place[b] - start);
        int behind = wrapped(place[c] - place[b]), rest = n - ahead - behind;
        while (rest < larger(ahead, behind)) {
            const int passed = ahead;
            start = wrapped(start + passed), ahead = behind, behind = rest, rest = passed;
        }
        team.sync();
        reverse(team, start, ahead + behind);
        reverse(team, start, behind);
        reverse(team, wrapped(start + behind), ahead);
    }
};

}  // namespace cuda_sso
