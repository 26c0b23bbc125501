// The one argument of the local-search kernels. sso/discrete/layout.py mirrors these structs.
//
// A run has up to `pop` searches. In a generation each of them walks: it takes a start, and makes
// up to `steps` moves. A walk reads only what the last generation kept, so walks can be done in any
// order, and a generation that is cut short spoils nothing.
#pragma once

#include "types.cuh"

constexpr int MOST_ARRAYS = 8;

enum Strategy { GO_ON, ITERATE };

// An array of the instance, at so many bytes into the data.
struct Array { u64 offset; int rows, columns; };
struct Arrays { Array at[MOST_ARRAYS]; };

// What a search hands to its next generation, beside the solution.
struct Kept {
    Cost cost;
    Cost record;  // the best since the search last began afresh
    i64 idle;     // generations that count towards a restart
};

// How far a search's latest walk has come.
struct Walk {
    Cost cost, best, record;
    Cost mate_cost;
    i64 evaluations;
    int begun;  // its generation plus one, so that cleared memory means none
    int is_fresh, is_stuck, is_over;
};

// A run after its last whole generation.
struct Standing {
    Cost best;
    i64 evaluations;
    int generation, improved_at;
    int all_stuck;
    int ending;  // only a report sets it
};

struct Job {
    const char* data;
    const Value* x0;      // [x0_rows][n]
    Value* kept_x;        // [2][runs][pop][n]; generations write the two copies in turn
    Kept* kept;           // [2][runs][pop]
    int* kept_tabu;       // [2][runs][pop][tabu slots], for tabu searches that go on
    Value* found;         // [runs][pop][n], the best of each latest walk
    Walk* walks;          // [runs][pop]
    Value* best;          // [2][runs][n]; the second copy is the report
    Standing* standings;  // [2][runs], likewise
    Cost* history;        // [runs][history_slots]
    char* rooms;          // working memory, room_bytes for each search of a launch
    u64* mailboxes;
    void* answers;        // of a kernel that only measures or inspects
    Arrays arrays;
    u64 data_bytes, room_bytes, seed;
    i64 max_evals;
    double crossover;
    Cost target, floor;
    double lower, upper;
    u32 first_run;
    int n, runs, pop, first_pop, doubling, x0_rows, history_slots, patience;
    int strategy, tabu, steps, least_tenure, most_tenure, kick, restart;
    // A launch takes these steps of these walks. A seat is search x runs + run.
    int generation, first_seat, seats, first_step, end_step;
    int reporting;
};

// How many searches a run has in a generation.
DEVICE int searches_in(const Job& job, int generation) {
    if (generation < 0) return 0;
    if (!job.doubling) return job.pop;
    return int(smaller<i64>(job.pop, i64(job.first_pop) << smaller(generation / job.doubling, 30)));
}

struct Seat { int run, search; };

DEVICE Seat seat_at(const Job& job, int number) { return {number % job.runs, number / job.runs}; }

DEVICE size_t place_of(const Job& job, Seat seat) {
    return size_t(seat.run) * job.pop + seat.search;
}

DEVICE size_t kept_place(const Job& job, int generation, Seat seat) {
    return size_t(generation & 1) * job.runs * job.pop + place_of(job, seat);
}

DEVICE Value* kept_x(const Job& job, int generation, Seat seat) {
    return job.kept_x + kept_place(job, generation, seat) * job.n;
}
