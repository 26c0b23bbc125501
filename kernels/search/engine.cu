// The kernels of a local search: advance_walks and tally_runs, once in each generation.
//
// A team does a walk, and keeps it on chip if it fits. A long walk may take several launches, and
// its room waits in job.rooms between them. Blocks have whole warps, and at most 1,024 threads.
#include "ending.cuh"
#include "strategy.cuh"
#include "walk.cuh"

DEVICE void advance_walk(const Job& job, Team& team, int k) {
    const Seat seat = seat_at(job, job.first_seat + k);
    const Standing run = job.standings[seat.run];
    if (!does_generation(job, run)) return;
    const int steps = steps_allowed(job, run);
    Walk& stored = job.walks[place_of(job, seat)];
    if (steps < 0 || (job.first_step > 0 && stored.is_over)) return;

    Room room(job, k, run.best);
    Value* const found = job.found + place_of(job, seat) * job.n;
    Dice dice(job, seat);
    const u32 word = dice.word();
    Walk walk;
    if (job.first_step == 0) {
        walk = start_walk(job, team, seat, room, dice);
        walk.best = room.take_stock(team);
        walk.record = smaller(walk.record, walk.best);
        copy(team, found, room.x(), job.n);
    } else {
        walk = stored;
        room.problem.current = walk.cost;
        if (ON_CHIP) copy_bytes(team, room.bytes(), room_in_memory(job, k), job.room_bytes);
        team.sync();
    }
    take_steps(job, team, room, walk, word, found, job.first_step, smaller(job.end_step, steps));

    walk.is_over = job.end_step >= steps || walk.is_stuck || walk.best <= job.floor;
    if (walk.is_over) {
        if (job.strategy == GO_ON) keep(job, team, seat, room, walk, found, steps);
        if constexpr (!IS_WHOLE<Cost>) {  // a sum of real changes drifts
            team.sync();
            copy(team, room.x(), found, job.n);
            team.sync();
            walk.best = room.take_stock(team);
        }
        if (job.strategy == ITERATE) keep(job, team, seat, room, walk, found, steps);
    } else if (ON_CHIP) {
        copy_bytes(team, room_in_memory(job, k), room.bytes(), job.room_bytes);
    }
    if (team.rank() == 0) stored = walk;
}

KERNEL(1024) FLATTENED void advance_walks(const Job job) {
    stage_data(job);
    for_my_searches(job, [&](Team& team, int k) { advance_walk(job, team, k); });
}

// A block for each run takes in its walks of a generation. When reporting, it writes the second
// copies instead, from the walks that have begun the run's next generation, however far they are.
KERNEL(1024) void tally_runs(const Job job) {
    const Block block;
    const int number = blockIdx.x;
    Standing run = job.standings[number];
    if (!job.reporting && (!does_generation(job, run) || is_cut_short(job, run))) return;
    if (job.reporting) {
        run.ending = ending_of(job, run);
        if (run.ending == RUNNING && job.generation > run.generation && is_cut_short(job, run))
            run.ending = MAX_EVALS;
    }

    const int next = run.generation + 1, searches = searches_in(job, next);
    Choice<Cost> best = Choice<Cost>::idle();
    Sum evaluations{0}, stuck{0};
    for (int search = block.rank(); search < searches; search += block.size()) {
        const Walk& walk = job.walks[place_of(job, {number, search})];
        if (walk.begun != next + 1) continue;
        best = join(best, {walk.best, Index(search)});
        evaluations.value += walk.evaluations;
        stuck.value += walk.is_stuck;
    }
    best = block.reduce(best);
    run.evaluations += block.reduce(evaluations).value;
    block.sync();
    stuck = block.reduce(stuck);

    const size_t written = size_t(job.reporting) * job.runs + number;
    const Value* x = job.best + size_t(number) * job.n;
    const bool improves = best.index != NOBODY && (best.amount < run.best || next == 0);
    if (improves) {
        run.best = best.amount;
        x = job.found + place_of(job, {number, int(best.index)}) * job.n;
    }
    if (improves || job.reporting) copy(block, job.best + written * job.n, x, job.n);
    if (block.rank() != 0) return;
    if (!job.reporting) {
        run.generation = next;
        if (improves) run.improved_at = next;
        run.all_stuck = job.strategy == GO_ON && !job.restart && stuck.value == job.pop;
        record_history(job, number, run);
    }
    job.standings[written] = run;
}
