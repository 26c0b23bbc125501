// Tells Python how large a room is, so that only a problem's file needs to know its notes.
#include "room.cuh"

// One thread. It touches no room and no data.
KERNEL(32) void measure_room(const Job job) {
    const Room room(job, 0, worst<Cost>());
    u64* const answers = (u64*)job.answers;
    answers[0] = room.problem.shelf.used;
    answers[1] = room.moves().tabu_slots();
}
