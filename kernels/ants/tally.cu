// Ends a colony's generation once all of its ants are done. A block takes one colony.
#include "engine.cu"

namespace cuda_sso {

struct AntTotals {
    Choice<Cost> best;
    i64 begun, over, scans, turns;
};

DEVICE AntTotals sum_ants(const Job& job, Block block, int run, int generation) {
    AntTotals totals{Choice<Cost>::idle(), 0, 0, 0, 0};
    for (int k = block.rank(); k < searches_in(job, generation); k += block.size()) {
        const Ant& ant = job.ants[place_of(job, {run, k})];
        if (ant.begun != generation + 1) continue;
        totals.best = join(totals.best, {ant.cost, Index(k)});
        totals.begun += 1, totals.over += ant.is_over;
        totals.scans += ant.scans, totals.turns += ant.turns;
    }
    const auto total = [&](i64 mine) {
        block.sync();
        return block.reduce(Sum{mine}).value;
    };
    return {block.reduce(totals.best), total(totals.begun), total(totals.over),
            total(totals.scans), total(totals.turns)};
}

// The best ant of each squad deposits pheromone. A warp takes a squad at a time.
DEVICE void pick_elites(const Job& job, Block block, int run, int generation) {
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

KERNEL(1024) void tally_colonies(const Job job) {
    const Block block;
    const int number = blockIdx.x;
    RunStatus run = job.statuses[number];
    ColonyState colony = job.colonies[number];
    const int generation = run.generation + 1;
    const AntTotals totals = sum_ants(job, block, number, generation);
    if (totals.over < searches_in(job, generation)) {
        if (block.rank() == 0) job.colonies[number].update = NOTHING;
        return;
    }

    const Cost cost = totals.best.amount;
    const Value* const x = solution_of(job, {number, int(totals.best.index)});
    if (cost < run.best) {
        run.best = cost, run.improved_at = generation;
        copy(block, job.best + size_t(number) * job.n, x, job.n);
    }
    if (colony.restart_best_at < 0 || cost < colony.restart_best)
        colony.restart_best = cost, colony.restart_best_at = generation;
    // An equal takes over too, so that the colony can drift across a plateau.
    if (cost == colony.restart_best)
        copy(block, job.restart_best_x + size_t(number) * job.n, x, job.n);
    pick_elites(job, block, number, generation);
    if (block.rank() != 0) return;

    const bool is_stale = job.restart && generation - colony.restart_best_at >= job.restart;
    colony.update = is_stale ? RESET : DEPOSIT;
    if (is_stale) colony.restart_best_at = -1;
    colony.scans += totals.scans, colony.turns += totals.turns;
    run.generation = generation, run.evaluations += totals.begun, run.all_stuck = job.starts_only;
    record_history(job, number, run);
    job.statuses[number] = run, job.colonies[number] = colony;
}

// Writes the report, with what the ants of an unfinished generation have so far.
KERNEL(1024) void report_colonies(const Job job) {
    Block block;
    const int number = blockIdx.x;
    RunStatus run = job.statuses[number];
    ColonyState colony = job.colonies[number];
    const AntTotals totals = sum_ants(job, block, number, run.generation + 1);
    Value* const reported = job.reported_best + size_t(number) * job.n;
    const SearchId id{number, int(totals.best.index)};
    if (!(totals.best.amount < run.best))
        copy(block, reported, job.best + size_t(number) * job.n, job.n);
    else if (job.ants[place_of(job, id)].is_over)
        copy(block, reported, solution_of(job, id), job.n);
    else
        search_in(job, id, workspace_of(job, id)).write(block, reported);
    if (block.rank() != 0) return;
    run.stopped_by = stop_reason(job, run);
    const bool is_spent = searches_in(job, run.generation + 1) > job.max_evals - run.evaluations;
    if (run.stopped_by == RUNNING && is_spent) run.stopped_by = MAX_EVALS;
    run.best = smaller(run.best, totals.best.amount), run.evaluations += totals.begun;
    colony.scans += totals.scans, colony.turns += totals.turns;
    job.reports[number] = run, job.colony_reports[number] = colony;
}

}  // namespace cuda_sso
