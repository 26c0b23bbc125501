// All of a CPU's threads as one team, which takes the launch's searches in turn.
#pragma once

#include <omp.h>

#include "block.cuh"

namespace cuda_sso {

struct Team {
    u64* mailboxes;  // two words for each thread's choice
    int thread = omp_get_thread_num(), threads = omp_get_num_threads();

    DEVICE int rank() const { return thread; }
    DEVICE int size() const { return threads; }

    DEVICE void sync() const {
#pragma omp barrier
    }

    template <class T> DEVICE T reduce(T mine) const {
        T* const of_thread = (T*)mailboxes;
        of_thread[thread] = mine;
        sync();
        mine = T::idle();
        for (int other = 0; other < threads; ++other) mine = join(mine, of_thread[other]);
        return mine;
    }
};

template <class Work> FLATTENED void take_part(const Job job, Work walk) {
    Team team{job.mailboxes};
    for (int k = 0; k < job.searches; ++k) walk(team, k);
}

template <class Work> DEVICE void for_my_searches(const Job& job, Work walk) {
#pragma omp parallel num_threads(spare_threads)
    take_part(job, walk);
}

}  // namespace cuda_sso
