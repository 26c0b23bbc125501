// Ends a colony's generation once all of its ants are done. A block takes one colony.
#include "engine.cu"

struct Census {
    Choice<Cost> best;
    i64 begun, over, scans, turns;
};

DEVICE Census take_census(const Colony& job, Block block, int run, int generation) {
    Census census{Choice<Cost>::idle(), 0, 0, 0, 0};
    for (int k = block.rank(); k < searches_in(job, generation); k += block.size()) {
        const Ant& ant = job.ants[place_of(job, {run, k})];
        if (ant.begun != generation + 1) continue;
        census.best = join(census.best, {ant.cost, Index(k)});
        census.begun += 1, census.over += ant.is_over;
        census.scans += ant.scans, census.turns += ant.turns;
    }
    const auto total = [&](i64 mine) {
        block.sync();
        return block.reduce(Sum{mine}).value;
    };
    return {block.reduce(census.best), total(census.begun), total(census.over),
            total(census.scans), total(census.turns)};
}

// A warp takes a squad at a time.
DEVICE void pick_elites(const Colony& job, Block block, int run, int generation) {
    const int ants = searches_in(job, generation), warps = block.size() / LANES;
    for (int squad = block.rank() / LANES; squad < squads_in(job, generation); squad += warps) {
        Choice<Cost> best = Choice<Cost>::idle();
        const int end = smaller(ants, (squad + 1) * job.squad);
        for (int k = squad * job.squad + lane(); k < end; k += LANES)
            best = join(best, {job.ants[place_of(job, {run, k})].cost, Index(k)});
        best = join_warp(best);
        if (lane() == 0) job.elites[size_t(run) * job.squads + squad] = int(best.index);
    }
}

KERNEL(1024) void tally_colonies(const Colony job) {
    const Block block;
    const int number = blockIdx.x;
    Standing run = job.standings[number];
    Nest nest = job.nests[number];
    const int generation = run.generation + 1;
    const Census census = take_census(job, block, number, generation);
    if (census.over < searches_in(job, generation)) {
        if (block.rank() == 0) job.nests[number].laying = NOTHING;
        return;
    }

    const Cost cost = census.best.amount;
    const Value* const x = solution_of(job, {number, int(census.best.index)});
    if (cost < run.best) {
        run.best = cost, run.improved_at = generation;
        copy(block, job.best + size_t(number) * job.n, x, job.n);
    }
    if (nest.led_at < 0 || cost < nest.leader) nest.leader = cost, nest.led_at = generation;
    // An equal takes over too, so that the colony can drift across a plateau.
    if (cost == nest.leader) copy(block, job.leaders + size_t(number) * job.n, x, job.n);
    pick_elites(job, block, number, generation);
    if (block.rank() != 0) return;

    const bool is_stale = job.restart && generation - nest.led_at >= job.restart;
    nest.laying = is_stale ? RESET : DEPOSIT;
    if (is_stale) nest.led_at = -1;
    nest.scans += census.scans, nest.turns += census.turns;
    run.generation = generation, run.evaluations += census.begun, run.all_stuck = job.starts_only;
    record_history(job, number, run);
    job.standings[number] = run, job.nests[number] = nest;
}

// Writes the second copies, with what the ants of an unfinished generation have so far.
KERNEL(1024) void report_colonies(const Colony job) {
    Block block;
    const int number = blockIdx.x, written = job.runs + number;
    Standing run = job.standings[number];
    Nest nest = job.nests[number];
    const Census census = take_census(job, block, number, run.generation + 1);
    Value* const reported = job.best + size_t(written) * job.n;
    const Seat seat{number, int(census.best.index)};
    if (!(census.best.amount < run.best))
        copy(block, reported, job.best + size_t(number) * job.n, job.n);
    else if (job.ants[place_of(job, seat)].is_over)
        copy(block, reported, solution_of(job, seat), job.n);
    else
        search_in(job, seat, room_of(job, seat)).write(block, reported);
    if (block.rank() != 0) return;
    run.ending = ending_of(job, run);
    run.best = smaller(run.best, census.best.amount), run.evaluations += census.begun;
    nest.scans += census.scans, nest.turns += census.turns;
    job.standings[written] = run, job.nests[written] = nest;
}
