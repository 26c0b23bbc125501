// The one argument of the ant colony's kernels. sso/discrete/ants/layout.py mirrors these structs.
//
// A run is a colony. In a generation each of its ants builds a solution from the trails and
// improves it, and then the best ants lay trails. An ant works in turns of bounded length, and a
// generation ends with its slowest ant. Where turns end makes no difference to the result.
#pragma once

#include "../common/philox.cuh"
#include "../search/memory.cuh"
#include "../search/standing.cuh"
#include "../search/teams/many.cuh"

// How far an ant has come.
struct Ant {
    Cost cost;
    i64 scans, turns;
    u32 word;   // random, and its own
    int begun;  // its generation plus one, so that cleared memory means none
    int is_over;
    int cursor;         // within the current scan
    int stage, barren;  // its place in the sequence of searches, and how many in a row gave nothing
};

// What lay_trails has to do next. RENEW leaves the trails, and mends what follows from them.
enum Laying { RENEW, NOTHING, DEPOSIT, RESET };

// A colony, beside its Standing.
struct Nest {
    Cost leader;  // the best cost since the trails were fresh
    i64 scans, turns;
    int led_at;  // the generation that found that cost, or -1 if there is no leader
    int laying;
};

// Job's `found` has each ant's solution, `rooms` one room for each seat, and `generation` the last
// that a launch may work on. A seat is ant x runs + run.
struct Colony : Job {
    Ant* ants;       // [runs][pop]
    Nest* nests;     // [2][runs]; the second copy is the report
    Value* leaders;  // [runs][n]
    int* elites;     // [runs][squads], the best ant of each
    float* trails;   // [runs][trail_count]
    int* votes;      // likewise, for atomic deposits
    void* ways;      // what a problem works out from the trails, for its ants to read
    i64 stint;       // the moves that an ant may scan in a turn
    float evaporation, loyalty, least_trail;
    int trail_count, squad, squads, candidates, independent, atomic;
    int sequence;  // of searches, as octal digits from the lowest up; 0 for none
    int parts;     // blocks that share an ant's sweep, or a colony's trails
    int starts_only;
};

DEVICE int squads_in(const Colony& job, int generation) {
    return (searches_in(job, generation) + job.squad - 1) / job.squad;
}

DEVICE bool goes_on(const Colony& job, const Standing& run) {
    return run.generation < job.generation && ending_of(job, run) == RUNNING;
}

DEVICE Value* solution_of(const Colony& job, Seat seat) {
    return job.found + place_of(job, seat) * job.n;
}

// Null while the trails are fresh.
DEVICE const Value* leader_of(const Colony& job, int run) {
    return job.nests[run].led_at < 0 ? nullptr : job.leaders + size_t(run) * job.n;
}

// An ant's room, from which a problem's members take what they need.
struct Quarters {
    int n, run;
    Shelf shelf;
};

template <class T> DEVICE Data<T> array(const Colony& job, int k) {
    return data_at<T>(job.data, job.arrays.at[k]);
}
