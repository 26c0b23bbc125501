// A team: the LANES adjacent threads that share one particle.
//
// A row is cut into chunks of 4 * LANES variables, and lane l owns the l-th quad of each chunk, so
// a team's accesses are adjacent and 16 bytes wide. LANES is a power of two. Every thread of the
// warp must reach each shuffle, even one with no particle. A wide team spans several warps, and its
// shuffles stay within each. It needs a hardware barrier, so a block holds at most 15.
#pragma once

#include "totals.cuh"

constexpr u32 WHOLE_WARP = 0xffffffffu;
constexpr int CHUNK = 4 * LANES;
constexpr bool WIDE_TEAM = LANES > 32;
constexpr int WARP_LANES = WIDE_TEAM ? 32 : LANES, TEAM_WARPS = LANES / WARP_LANES;

struct alignas(16) Quad { real value[4]; };

DEVICE Quad load_quad(const real* address) { return *(const Quad*)address; }
DEVICE void store_quad(real* address, const Quad& quad) { *(Quad*)address = quad; }

DEVICE int lane() { return threadIdx.x % LANES; }

DEVICE void sync_team() {
    if (WIDE_TEAM) __barrier_sync_count(1 + threadIdx.x / LANES, LANES);
    else __syncwarp();
}

// The first of this lane's four variables in a chunk.
DEVICE int quad_start(int chunk) { return chunk * CHUNK + 4 * lane(); }

DEVICE real from_lane(int source, real value) {
    return LANES == 1 ? value : __shfl_sync(WHOLE_WARP, value, source, WARP_LANES);
}

// Element k of the quad that follows this lane's in the row. For the team's last lane, that is
// the first lane's quad of the next chunk.
DEVICE real following(const Quad& mine, const Quad& next_chunk, int k) {
    return from_lane((lane() + 1) % LANES, lane() == 0 ? next_chunk.value[k] : mine.value[k]);
}

// The tree over the team's quads in this warp. All lanes get the same bits: a + b is b + a.
template <class T> DEVICE T join_quads(const T (&quad)[4]) {
    T mine = join(join(quad[0], quad[1]), join(quad[2], quad[3]));
    UNROLL for (int distance = 1; distance < WARP_LANES; distance *= 2) {
        T theirs;
        UNROLL for (int k = 0; k < T::COUNT; ++k)
            theirs.value[k] = __shfl_xor_sync(WHOLE_WARP, mine.value[k], distance, WARP_LANES);
        mine = join(mine, theirs);
    }
    return mine;
}
