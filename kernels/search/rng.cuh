// A walk's random numbers: Philox with the counter (draw, generation, search, run).
#pragma once

#include "../common/philox.cuh"
#include "job.cuh"

namespace cuda_sso {

struct Rng {
    u64 seed;
    u32 generation, search, run;
    u32 draws = 0;

    DEVICE Rng(const Job& job, SearchId id)
        : seed(job.seed), generation(job.generation), search(id.search),
          run(job.first_run + id.run) {}

    DEVICE u32 word() { return philox(seed, draws++, generation, search, run).word[0]; }

    // From 0 to count - 1.
    DEVICE int uniform_int(int count) { return below(word(), count); }

    // Two different numbers below count, which is at least 2.
    DEVICE void two_distinct(int count, int& first, int& second) {
        const u32 bits = word();
        first = below(bits, count);
        second = below(further_word(bits, 1), count - 1);
        second += second >= first;
    }
};

}  // namespace cuda_sso
