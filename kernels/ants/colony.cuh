// What the kernels of an ant colony share. search/job.cuh says where their `Job` is declared.
//
// A run is a colony. In a generation each of its ants builds a solution from the trails and
// improves it, and then the best ants deposit pheromone. An ant works in turns of bounded length,
// and a generation ends with its slowest ant. Where turns end makes no difference to the result.
#pragma once

#include "../common/philox.cuh"
#include "../search/memory.cuh"
#include "../search/status.cuh"
#include "../search/teams/many.cuh"

namespace cuda_sso {

// What update_trails has to do next. RENEW leaves the trails, and mends what follows from them.
enum PheromoneUpdate { RENEW, NOTHING, DEPOSIT, RESET };

DEVICE int squads_in(const Job& job, int generation) {
    return (searches_in(job, generation) + job.squad - 1) / job.squad;
}

DEVICE bool goes_on(const Job& job, const RunStatus& run) {
    return run.generation < job.generation && stop_reason(job, run) == RUNNING;
}

DEVICE Value* solution_of(const Job& job, SearchId id) {
    return job.found + place_of(job, id) * job.n;
}

// The best solution since the last restart, or null while the trails are fresh.
DEVICE const Value* restart_best_of(const Job& job, int run) {
    const bool is_fresh = job.colonies[run].restart_best_at < 0;
    return is_fresh ? nullptr : job.restart_best_x + size_t(run) * job.n;
}

// An ant's workspace, from which a problem's members take what they need.
struct AntWorkspace {
    int n, run;
    BumpAllocator allocator;
};

template <class T> DEVICE Data<T> array(const Job& job, int k) {
    return data_at<T>(job.data, job.arrays.at[k]);
}

}  // namespace cuda_sso
