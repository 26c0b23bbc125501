// The ants' kernel. A block of one warp, or a CPU's thread, takes one ant through a turn.
//
// A problem's file defines `Problem`, which lives in an ant's room:
//
//     build(job, team, word), take(job, team, x)   fill the room, and return the cost
//     write(team, x), final_cost(job, tracked)
//
// and THREADS_ON_A_CHIP, the threads that a multiprocessor should have registers for.
//
// A search's file defines `Search : Problem`, with begin(job, team, ant) and what steps.cu or
// sweeps.cu asks for. It keeps the ant's cost, and sets is_over at a local optimum.
#include "colony.cuh"

DEVICE bool is_at_work(const Colony& job, Seat seat) {
    const Standing run = job.standings[seat.run];
    if (!goes_on(job, run) || seat.search >= searches_in(job, run.generation + 1)) return false;
    const Ant& ant = job.ants[place_of(job, seat)];
    return ant.begun != run.generation + 2 || !ant.is_over;
}

DEVICE Search search_in(const Colony& job, Seat seat, char* room) {
    return Search(job, Quarters{job.n, seat.run, Shelf{room}});
}

DEVICE char* room_of(const Colony& job, Seat seat) {
    return job.rooms + place_of(job, seat) * job.room_bytes;
}

DEVICE Ant set_out(const Colony& job, Team& team, Seat seat, Search& search, int generation) {
    const u32 word = philox(job.seed, 0, generation, seat.search, job.first_run + seat.run).word[0];
    Ant ant{0, 0, 0, word, generation + 1, job.sequence == 0, 0, 0, 0};
    if (generation == 0 && seat.search < job.x0_rows)
        ant.cost = search.take(job, team, job.x0 + size_t(seat.search) * job.n);
    else
        ant.cost = search.build(job, team, word);
    if (!ant.is_over) search.begin(job, team, ant);
    return ant;
}

// In steps.cu or sweeps.cu.
DEVICE void take_turn(const Colony& job, Team& team, Search& search, Ant& ant, bool is_new);

// Its blocks are mostly far smaller than the bound, which limits a thread's registers.
KERNEL(THREADS_ON_A_CHIP) FLATTENED void advance_ants(const Colony job) {
    const Seat seat = seat_at(job, job.first_seat + blockIdx.x);
    if (!is_at_work(job, seat)) return;
    Team team;
    char* const room = ON_CHIP ? chip_memory() : room_of(job, seat);
    Search search = search_in(job, seat, room);
    const int generation = job.standings[seat.run].generation + 1;
    Ant ant = job.ants[place_of(job, seat)];
    const bool is_new = ant.begun != generation + 1;
    if (is_new) ant = set_out(job, team, seat, search, generation);
    else if (ON_CHIP) copy_bytes(team, room, room_of(job, seat), job.room_bytes);
    team.sync();

    take_turn(job, team, search, ant, is_new);
    ++ant.turns;
    team.sync();
    if (ant.is_over) {
        ant.cost = search.final_cost(job, ant.cost);
        search.write(team, solution_of(job, seat));
    } else if (ON_CHIP) {
        copy_bytes(team, room_of(job, seat), room, job.room_bytes);
    }
    if (team.rank() == 0) job.ants[place_of(job, seat)] = ant;
}

// One thread tells Python the size of a room. It touches no room and no data.
KERNEL(32) void measure_room(const Colony job) {
    *(u64*)job.answers = search_in(job, {0, 0}, job.rooms).shelf.used;
}
