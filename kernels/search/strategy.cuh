// Where a walk starts, and what its search keeps of it. Only this tells the algorithms apart.
//
//     hill-climb, tabu   GO_ON from where the last walk ended
//     ils                ITERATE: kick the kept solution, and keep the walk's best unless worse
//     memetic            the same, but some starts are children of the kept solution and a mate's
//
// A new search starts at random, and so does one that has been idle for `restart` generations.
#pragma once

#include "room.cuh"

DEVICE int* kept_tabu(const Job& job, int generation, Seat seat, const Room& room) {
    return job.kept_tabu + kept_place(job, generation, seat) * room.moves().tabu_slots();
}

DEVICE Kept kept_before(const Job& job, Seat seat, bool is_fresh) {
    // All members are written out: nvcc 13.0 left an omitted one unset here.
    if (is_fresh) return {worst<Cost>(), worst<Cost>(), 0};
    return job.kept[kept_place(job, job.generation - 1, seat)];
}

// The better of two other searches.
DEVICE Seat choose_mate(const Job& job, Seat seat, Dice& dice) {
    const int last = job.generation - 1;
    Seat mates[2];
    for (Seat& mate : mates) {
        mate = {seat.run, dice.roll(searches_in(job, last) - 1)};
        mate.search += mate.search >= seat.search;
    }
    const auto cost = [&](Seat mate) { return job.kept[kept_place(job, last, mate)].cost; };
    return cost(mates[1]) < cost(mates[0]) ? mates[1] : mates[0];
}

// Writes x and the tabu stamps, and syncs.
DEVICE Walk start_walk(const Job& job, Team& team, Seat seat, Room& room, Dice dice) {
    const Neighbourhood& moves = room.problem.moves;
    const int last = job.generation - 1;
    const bool is_new = seat.search >= searches_in(job, last);
    const Kept kept = kept_before(job, seat, is_new);
    const bool is_given = is_new && seat.search < job.x0_rows;

    Walk walk{};
    walk.begun = job.generation + 1;
    walk.evaluations = 1;
    walk.is_fresh = is_new || (job.restart && kept.idle >= job.restart);
    const bool goes_on = job.strategy == GO_ON && !walk.is_fresh;
    walk.record = goes_on ? kept.record : worst<Cost>();
    walk.mate_cost = worst<Cost>();

    if (is_given) copy(team, moves.x, job.x0 + size_t(seat.search) * job.n, job.n);
    if (!walk.is_fresh) copy(team, moves.x, kept_x(job, last, seat), job.n);
    if (job.tabu) {
        const int* const stamps = kept_tabu(job, last, seat, room);
        each(team, moves.tabu_slots(), [&](Index k) { room.until[k] = goes_on ? stamps[k] : 0; });
    }
    team.sync();

    // Generation 0 only scores the first solutions, so generation 1 improves them as they are.
    const bool varies = job.strategy == ITERATE && !walk.is_fresh && job.generation > 1;
    const bool has_mate =
        varies && searches_in(job, last) > 1 && uniform(dice.word()) < job.crossover;
    const Seat mate = has_mate ? choose_mate(job, seat, dice) : seat;
    if (has_mate) walk.mate_cost = job.kept[kept_place(job, last, mate)].cost;
    if (team.rank() == 0) {
        if (walk.is_fresh && !is_given) {
            moves.randomise(dice);
        } else if (has_mate && walk.mate_cost != kept.cost) {  // twins would have no new child
            moves.cross(kept_x(job, last, mate), room.taken, dice);
        } else if (varies) {
            for (int kicks = 1 + dice.roll(job.kick); kicks > 0; --kicks) moves.kick(dice);
        }
        if (moves.upper < job.upper)
            for (int i = 0; i < job.n; ++i) moves.x[i] = smaller(moves.x[i], moves.upper);
    }
    team.sync();
    return walk;
}

// For a search that goes on, the room's x is kept. Otherwise it is the walk's best, or the old one.
DEVICE void keep(const Job& job, Team& team, Seat seat, const Room& room, const Walk& walk,
                 const Value* found, int steps) {
    const int last = job.generation - 1;
    const Kept old = kept_before(job, seat, walk.is_fresh);
    Kept kept{walk.cost, walk.record, 0};
    const Value* x = room.x();
    if (job.strategy == GO_ON) {
        kept.idle = old.idle + (job.tabu ? steps > 0 : walk.is_stuck);
        int* const stamps = kept_tabu(job, job.generation, seat, room);
        if (job.tabu)
            each(team, room.moves().tabu_slots(),
                 [&](Index k) { stamps[k] = larger(room.until[k] - steps, 0); });
    } else {
        // A child that only equals its mate would make the searches alike.
        const bool wins = walk.is_fresh || (walk.best <= old.cost && walk.best != walk.mate_cost);
        kept.cost = wins ? walk.best : old.cost;
        kept.idle = kept.cost < old.cost ? 0 : old.idle + 1;
        x = wins ? found : kept_x(job, last, seat);
    }
    copy(team, kept_x(job, job.generation, seat), x, job.n);
    if (team.rank() == 0) job.kept[kept_place(job, job.generation, seat)] = kept;
}
