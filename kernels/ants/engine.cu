// The ants' kernel. A block of one warp, or a CPU's thread, takes one ant through a turn.
//
// A problem's file defines `Problem`, which lives in an ant's workspace:
//
//     build(job, team, word), take(job, team, x)   fill the workspace, and return the cost
//     write(team, x), final_cost(job, tracked)
//
// and THREADS_PER_SM, the threads that a multiprocessor should have registers for.
//
// A search's file defines `Search : Problem`, with begin(job, team, ant) and what steps.cu or
// sweeps.cu asks for. It keeps the ant's cost, and sets is_over at a local optimum.
#include "colony.cuh"

namespace cuda_sso {

DEVICE bool is_at_work(const Job& job, SearchId id) {
    const RunStatus run = job.statuses[id.run];
    if (!goes_on(job, run) || id.search >= searches_in(job, run.generation + 1)) return false;
    const Ant& ant = job.ants[place_of(job, id)];
    return ant.begun != run.generation + 2 || !ant.is_over;
}

DEVICE Search search_in(const Job& job, SearchId id, char* workspace) {
    return Search(job, AntWorkspace{job.n, id.run, BumpAllocator{workspace}});
}

DEVICE char* workspace_of(const Job& job, SearchId id) {
    return job.workspaces + place_of(job, id) * job.workspace_bytes;
}

DEVICE Ant start_ant(const Job& job, Team& team, SearchId id, Search& search, int generation) {
    const u32 word = philox(job.seed, 0, generation, id.search, job.first_run + id.run).word[0];
    Ant ant{0, 0, 0, word, generation + 1, job.sequence == 0, 0, 0, 0};
    if (generation == 0 && id.search < job.x0_rows)
        ant.cost = search.take(job, team, job.x0 + size_t(id.search) * job.n);
    else
        ant.cost = search.build(job, team, word);
    if (!ant.is_over) search.begin(job, team, ant);
    return ant;
}

// In steps.cu or sweeps.cu.
DEVICE void take_turn(const Job& job, Team& team, Search& search, Ant& ant, bool is_new);

// Its blocks are mostly far smaller than the bound, which limits a thread's registers.
KERNEL(THREADS_PER_SM) FLATTENED void advance_ants(const Job job) {
    const SearchId id = search_at(job, job.first_search + blockIdx.x);
    if (!is_at_work(job, id)) return;
    Team team;
    char* const workspace = SHARED_WORKSPACE ? shared_memory() : workspace_of(job, id);
    Search search = search_in(job, id, workspace);
    const int generation = job.statuses[id.run].generation + 1;
    Ant ant = job.ants[place_of(job, id)];
    const bool is_new = ant.begun != generation + 1;
    if (is_new)
        ant = start_ant(job, team, id, search, generation);
    else if (SHARED_WORKSPACE)
        copy_bytes(team, workspace, workspace_of(job, id), job.workspace_bytes);
    team.sync();

    take_turn(job, team, search, ant, is_new);
    ++ant.turns;
    team.sync();
    if (ant.is_over) {
        ant.cost = search.final_cost(job, ant.cost);
        search.write(team, solution_of(job, id));
    } else if (SHARED_WORKSPACE) {
        copy_bytes(team, workspace_of(job, id), workspace, job.workspace_bytes);
    }
    if (team.rank() == 0) job.ants[place_of(job, id)] = ant;
}

// One thread tells Python the size of a workspace. It touches no workspace and no data.
KERNEL(32) void measure_workspace(const Job job) {
    *(u64*)job.answers = search_in(job, {0, 0}, job.workspaces).allocator.used;
}

}  // namespace cuda_sso
