// Finds a search's place in `Job`, the one argument of the kernels of local search and of the ants.
//
// The template declares Job and its records before this file, and `sso render` shows them. To add
// a member, add it to its schema in sso/discrete:
//
//     program.py                what both have, with RunStatus
//     local_search/program.py   the rest for local search, with Incumbent and Walk
//     ants/plan.py              the rest for the ants, with Ant and ColonyState
#pragma once

#include "types.cuh"

namespace cuda_sso {

// How many searches or ants a run has in a generation.
DEVICE int searches_in(const Job& job, int generation) {
    if (generation < 0) return 0;
    if (!job.doubling) return job.pop;
    return int(smaller<i64>(job.pop, i64(job.first_pop) << smaller(generation / job.doubling, 30)));
}

// A search or an ant. Launches number them as search x runs + run.
struct SearchId { int run, search; };

DEVICE SearchId search_at(const Job& job, int number) {
    return {number % job.runs, number / job.runs};
}

DEVICE size_t place_of(const Job& job, SearchId id) {
    return size_t(id.run) * job.pop + id.search;
}

}  // namespace cuda_sso
