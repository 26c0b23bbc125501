// A team is the LANES adjacent threads that share one particle.
//
// A row is cut into chunks of 4 * LANES variables, and lane l owns the l-th four of each chunk, so
// a team's accesses are adjacent and 16 bytes wide. LANES is a power of two. Every thread of the
// warp must reach each shuffle, even one with no particle. A wide team spans several warps, and its
// shuffles stay within each. It needs a hardware barrier, so a block holds at most 15.
#pragma once

#include "totals.cuh"

namespace cuda_sso {

constexpr u32 WHOLE_WARP = 0xffffffffu;
constexpr int CHUNK = 4 * LANES;
constexpr bool WIDE_TEAM = LANES > 32;
constexpr int WARP_LANES = WIDE_TEAM ? 32 : LANES, TEAM_WARPS = LANES / WARP_LANES;

struct alignas(16) Real4 { real value[4]; };

DEVICE Real4 load4(const real* address) { return *(const Real4*)address; }
DEVICE void store4(real* address, const Real4& values) { *(Real4*)address = values; }

DEVICE int lane() { return threadIdx.x % LANES; }

DEVICE void sync_team() {
    if (WIDE_TEAM) __barrier_sync_count(1 + threadIdx.x / LANES, LANES);
    else __syncwarp();
}

// The index of the first of this lane's four variables in a chunk.
DEVICE int lane_offset(int chunk) { return chunk * CHUNK + 4 * lane(); }

DEVICE real from_lane(int source, real value) {
    return LANES == 1 ? value : __shfl_sync(WHOLE_WARP, value, source, WARP_LANES);
}

// The k-th of the four variables that follow this lane's in the row. For the team's last lane,
// those are the first lane's variables of the next chunk.
DEVICE real following(const Real4& mine, const Real4& next_chunk, int k) {
    return from_lane((lane() + 1) % LANES, lane() == 0 ? next_chunk.value[k] : mine.value[k]);
}

// The shuffle sum of four terms from each of the team's lanes in this warp. All lanes get the same
// bits, because a + b is b + a. On the cpu back end a team is one lane, so the loop never runs and
// an edit of it changes nothing; use backend="emulator" to try one without a GPU.
template <class T, int WIDTH = WARP_LANES> DEVICE T join_in_warp(const T (&terms)[4]) {
    T mine = join(join(terms[0], terms[1]), join(terms[2], terms[3]));
    UNROLL for (int distance = 1; distance < WIDTH; distance *= 2) {
        T theirs;
        UNROLL for (int k = 0; k < T::COUNT; ++k)
            theirs.value[k] = __shfl_xor_sync(WHOLE_WARP, mine.value[k], distance, WIDTH);
        mine = join(mine, theirs);
    }
    return mine;
}

}  // namespace cuda_sso
