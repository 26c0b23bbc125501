// A search's incumbent: the solution that it hands to its next generation.
#pragma once

#include "job.cuh"

namespace cuda_sso {

enum Strategy { GO_ON, ITERATE };  // strategy.cuh explains them

// Generations write the incumbents' two copies in turn.
DEVICE size_t incumbent_place(const Job& job, int generation, SearchId id) {
    return size_t(generation & 1) * job.runs * job.pop + place_of(job, id);
}

DEVICE Value* incumbent_x(const Job& job, int generation, SearchId id) {
    return job.incumbent_x + incumbent_place(job, generation, id) * job.n;
}

DEVICE Incumbent previous_incumbent(const Job& job, SearchId id, bool is_fresh) {
    // All members are written out: nvcc 13.0 left an omitted one unset here.
    if (is_fresh) return {worst<Cost>(), worst<Cost>(), 0};
    return job.incumbents[incumbent_place(job, job.generation - 1, id)];
}

}  // namespace cuda_sso
