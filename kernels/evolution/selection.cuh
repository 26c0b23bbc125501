// The tables from which a rule selects: a ranking, and a roulette wheel.
#pragma once

#include "../swarm/state.cuh"

namespace cuda_sso {

// Sorts a population from best to worst, with Batcher's bitonic network.
//
// A pass compares disjoint pairs that lie up to `gap` apart, within spans of `size`. The first pass
// of each size mirrors its span, so every pair puts its better one first, and no padding is needed.
// All threads of a block make each call, for a tile whose length is a power of two.
struct SortTile {
    const Swarm& swarm;
    int run;
    u32 first, length;

    DEVICE Candidate* ranking() const { return swarm.ranking + particle_number(swarm, run, 0); }

    DEVICE void pass(u32 size, u32 gap) const {
        for (u32 pair = first / 2 + threadIdx.x; pair < (first + length) / 2; pair += blockDim.x) {
            const u32 low = 2 * pair - (pair & (gap - 1));
            const u32 high = 2 * gap == size ? low ^ (size - 1) : low + gap;
            if (high >= u32(swarm.pop)) continue;
            const Candidate a = ranking()[low], b = ranking()[high];
            if (wins(b, a)) ranking()[low] = b, ranking()[high] = a;
        }
        __syncthreads();
    }

    // The passes of one size whose pairs lie within the tile.
    DEVICE void merge(u32 size) const {
        for (u32 gap = smaller(size, length) / 2; gap > 0; gap /= 2) pass(size, gap);
    }

    // By the scores that `generation` left.
    DEVICE void sort(int generation) const {
        const int end = smaller<u32>(first + length, swarm.pop);
        for (int particle = first + threadIdx.x; particle < end; particle += blockDim.x)
            ranking()[particle] = {pbest_score(swarm, generation, run, particle), particle};
        __syncthreads();
        for (u32 half = 1; half < smaller<u32>(length, swarm.pop); half *= 2) merge(2 * half);
    }
};

DEVICE void sort_in_block(const Swarm& swarm, int generation, int run) {
    SortTile{swarm, run, 0, 1u << (32 - __clz(swarm.pop - 1))}.sort(generation);
}

// The roulette wheel: a prefix sum of weights that fall in a straight line from best to worst.
//
// Weights are whole numbers, so every order of additions gives the same wheel. If nobody is
// feasible, violations stand in for values. Otherwise an infeasible individual gets the least
// weight, as do NaN and +inf. All threads of a block make the call.
constexpr u32 WHEEL_STEPS = 1u << 16;

// What the threads before this one brought, by Hillis and Steele's scan.
DEVICE u64 sum_before(u64 mine) {
    __shared__ u64 sums[MAX_BLOCK];
    u64 sum = mine;
    for (u32 distance = 1; distance < blockDim.x; distance *= 2) {
        sums[threadIdx.x] = sum;
        __syncthreads();
        if (threadIdx.x >= distance) sum += sums[threadIdx.x - distance];
        __syncthreads();
    }
    return sum - mine;
}

// From the scores that `generation` left.
DEVICE void sum_wheel_in_block(const Swarm& swarm, int generation, int run) {
    const Score* scores = &pbest_score(swarm, generation, run, 0);
    const auto best_by = [&](auto score_of) {
        Candidate mine = nobody();
        for (int particle = threadIdx.x; particle < swarm.pop; particle += blockDim.x)
            mine = best_of(mine, Candidate{score_of(scores[particle]), particle});
        return best_in_block(mine).score;
    };
    const bool any_feasible = !CONSTRAINED || feasible(best_by([](Score score) { return score; }));
    const auto cost = [=](Score score) {
        return !any_feasible ? violation_of(score) : feasible(score) ? value_of(score) : real(NAN);
    };
    const auto least_finite = [&](real sign) {
        return sign * value_of(best_by([=](Score score) {
            const bool finite = math::abs(cost(score)) < real(INFINITY);
            return make_score(finite ? sign * cost(score) : real(NAN), 0);
        }));
    };
    // Halved, so that no difference overflows.
    const double best = 0.5 * least_finite(1), worst = 0.5 * least_finite(-1);
    const auto weight = [=](Score score) {
        const double half = 0.5 * cost(score);
        if (!(half < INFINITY)) return 1u;
        return 1 + (half > best ? u32((worst - half) / (worst - best) * WHEEL_STEPS) : WHEEL_STEPS);
    };

    const int share = (swarm.pop - 1) / blockDim.x + 1;
    const int first = smaller<int>(threadIdx.x * share, swarm.pop);
    const int end = first + smaller(share, swarm.pop - first);
    u64 total = 0;
    for (int particle = first; particle < end; ++particle) total += weight(scores[particle]);
    total = sum_before(total);
    for (int particle = first; particle < end; ++particle)
        swarm.wheel[particle_number(swarm, run, particle)] = total += weight(scores[particle]);
    __syncthreads();
}

// Makes them before the moves of `generation`, in the forms where a block has a whole swarm.
DEVICE void prepare_selection(const Swarm& swarm, int generation, int run) {
    if constexpr (Rule::READS_RANKING) sort_in_block(swarm, generation - 1, run);
    if constexpr (Rule::READS_WHEEL) sum_wheel_in_block(swarm, generation - 1, run);
}

}  // namespace cuda_sso
