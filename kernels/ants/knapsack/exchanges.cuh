// The k-exchanges of Tamizharasan and Ramasubramanian (2019): one or two items out, one or two in.
//
// Each round lists the candidates anew. A scan takes each group that could go out as a piece, and
// its threads share the groups that could come in. Each exchange that fits and gains lays claim to
// its items, and an item keeps the best claim. Exchanges that hold all of their items survive. They
// are made best first, if they still fit, and then the knapsack is filled up. A kind repeats until
// it finds nothing, and the sequence until all of its kinds do.
#pragma once

#include "../../search/mappings.cuh"
#include "../atomics.cuh"
#include "lists.cuh"

namespace cuda_sso {

// The neighbourhood of the single entries of a list, or of its pairs.
struct Groups {
    int count;
    bool of_two;

    // A single entry has i equal to j.
    DEVICE Index size() const { return of_two ? pairs_below<Index>(count) : count; }
    DEVICE Pair at(Index k) const { return of_two ? pair_at(k) : Pair{int(k), int(k)}; }
    DEVICE int stretch(Pair group) const { return (of_two ? group.j : count) - group.i; }
    DEVICE Pair along(Pair group, int k) const { return {group.i + k, group.j + k * !of_two}; }
};

// By the places of its items in the two lists. Among equal gains, the lowest code is the best.
struct Exchange {
    Pair out, in;

    DEVICE u64 code() const { return u64(out.j) << 48 | u64(out.i) << 32 | u64(in.j) << 16 | in.i; }

    static DEVICE Exchange of(u64 code) {
        const auto field = [&](int k) { return int(code >> 16 * k & 0xffff); };
        return {Pair{field(2), field(3)}, Pair{field(0), field(1)}};
    }
};

constexpr u64 UNCLAIMED = ~u64(0);

struct Search : Lists {
    u64* const claims = allocator.take<u64>(2 * longest);

    DEVICE Search(const Job& job, AntWorkspace workspace) : Lists(job, workspace) {}

    DEVICE u64& claim(Side side, int k) const { return claims[side * longest + k]; }

    // A kind is 1 + (whether two go out) + 2 x (whether two come in).
    DEVICE Groups groups(const Job& job, const Ant& ant, Side side) const {
        const int kind = job.sequence >> 3 * ant.stage & 7;
        return {counts[side], bool((kind - 1) >> side & 1)};
    }

    DEVICE Pair items(Side side, Pair at) const { return {item(side, at.i), item(side, at.j)}; }

    template <class Row> static DEVICE auto sum(Pair group, bool of_two, Row row) {
        return of_two ? row[group.i] + row[group.j] : row[group.i];
    }

    // What comes in less what goes out, of values that lie so far apart.
    template <class T> DEVICE T net(Exchange exchange, const T* values, int stride) const {
        const auto total = [&](Pair group) {
            return sum({group.i * stride, group.j * stride}, group.i != group.j, values);
        };
        return total(items(IN, exchange.in)) - total(items(OUT, exchange.out));
    }

    DEVICE Cost gain(Exchange exchange) const { return net(exchange, profits.values, 1); }

    DEVICE void begin(const Job& job, Team& team, Ant& ant) const {
        list(team, [&](int item) { return packed[item]; });
        each(team, 2 * longest, [&](int k) { claims[k] = UNCLAIMED; });
        team.sync();
    }

    DEVICE int pieces(const Job& job, const Ant& ant) const {
        return int(groups(job, ant, OUT).size());
    }

    DEVICE i64 moves_in_piece(const Job& job, const Ant& ant) const {
        return groups(job, ant, IN).size();
    }

    DEVICE void lay_claims(Exchange exchange, Cost its_gain) const {
        const u64 code = exchange.code();
        const auto beats = [&](u64 held) {
            if (held == UNCLAIMED || held == code) return held != code;
            const Cost held_gain = gain(Exchange::of(held));
            return its_gain > held_gain || (its_gain == held_gain && code < held);
        };
        NO_UNROLL for (int k = 0; k < 4; ++k)
            offer_to(&claim(Side(k / 2), int(code >> 16 * (k ^ 2) & 0xffff)), code, beats);
    }

    DEVICE void scan_with(const Job& job, Block block, Groups outs, Groups ins, int first,
                          int end) const {
        for (int piece = first; piece < end; piece += job.parts) {
            const Pair out = outs.at(piece), leaving = items(OUT, out);
            const Cost lost = sum(leaving, outs.of_two, profits);
            each_move(block, ins, [&](Pair in) {
                const Pair coming = items(IN, in);
                const Cost its_gain = sum(coming, ins.of_two, profits) - lost;
                const auto load = [&](const Four* row) {
                    return sum(coming, ins.of_two, row) - sum(leaving, outs.of_two, row);
                };
                if (its_gain > 0 && has_room_for(load)) lay_claims({out, in}, its_gain);
            });
        }
    }

    // Each branch is compiled for its own size of group.
    DEVICE void scan(const Job& job, Block block, const Ant& ant, int first, int end,
                     int part) const {
        const Groups outs = groups(job, ant, OUT), ins = groups(job, ant, IN);
        if (ins.of_two) scan_with(job, block, outs, Groups{ins.count, true}, first, end);
        else scan_with(job, block, outs, Groups{ins.count, false}, first, end);
    }

    DEVICE bool survives(u64 code) const {
        if (code == UNCLAIMED) return false;
        const Exchange exchange = Exchange::of(code);
        return claim(OUT, exchange.out.i) == code && claim(OUT, exchange.out.j) == code &&
               claim(IN, exchange.in.i) == code && claim(IN, exchange.in.j) == code;
    }

    // Survivors share no item, so the place of out.j orders them as their codes do.
    DEVICE Choice<Cost> best_survivor() const {
        Choice<Cost> best = Choice<Cost>::idle();
        for (int k = lane(); k < counts[OUT]; k += LANES) {
            const u64 code = claim(OUT, k);
            if (survives(code) && Exchange::of(code).out.j == k)
                best = join(best, {-gain(Exchange::of(code)), Index(k)});
        }
        return join_warp(best);
    }

    DEVICE void conclude(const Job& job, Team& team, Ant& ant) const {
        const Cost before = ant.cost;
        for (Choice<Cost> best; (best = best_survivor()).index != NOBODY;) {
            const Exchange exchange = Exchange::of(claim(OUT, best.index));
            const bool fits = take_on([&](int c) { return net(exchange, by_item.values + c, m); });
            team.sync();
            if (team.rank() == 0) {
                claim(OUT, best.index) = UNCLAIMED;
                packed[item(OUT, exchange.out.i)] = packed[item(OUT, exchange.out.j)] = !fits;
                packed[item(IN, exchange.in.i)] = packed[item(IN, exchange.in.j)] = fits;
            }
            team.sync();
            if (fits) ant.cost += best.amount;
        }
        ant.scans += 1;
        if (ant.cost < before) {
            ant.cost += fill(team), ant.failures = 0;
            return begin(job, team, ant);
        }
        ant.is_over = job.sequence >> 3 * ++ant.failures == 0;
        ant.stage = job.sequence >> 3 * (ant.stage + 1) ? ant.stage + 1 : 0;
    }

    DEVICE i64 step(const Job& job, Team& team, Ant& ant) const {
        const i64 moves = pieces(job, ant) * moves_in_piece(job, ant);
        scan(job, team, ant, 0, pieces(job, ant), 0);
        team.sync();
        conclude(job, team, ant);
        return moves + n;
    }
};

}  // namespace cuda_sso
