// The candidates for an exchange: the last packed items may go out, and the first others come in.
// In the items' order, those are the ones that the LP relaxation would give up or add first.
#pragma once

#include "packing.cuh"

namespace cuda_sso {

struct Lists : Problem {
    enum Side { OUT, IN };

    const int longest;
    int* const counts = allocator.take<int>(2);
    unsigned short* const listed = allocator.take<unsigned short>(2 * longest);

    DEVICE Lists(const Job& job, AntWorkspace workspace)
        : Problem(job, workspace), longest(job.candidates) {}

    DEVICE unsigned short& item(Side side, int k) const { return listed[side * longest + k]; }

    // An item that is of no use has no profit here. The team syncs afterwards.
    template <class IsPacked> DEVICE void list(Team& team, IsPacked is_packed) const {
        team.sync();
        UNROLL for (int side = OUT; side <= IN; ++side) {
            int count = 0;
            for (int first = 0; first < n && count < longest; first += LANES) {
                const int k = first + lane(), mine = side == OUT ? n - 1 - k : k;
                const bool belongs = k < n && is_packed(mine) == (side == OUT) && profits[mine];
                const u32 members = ballot(belongs);
                const int at = count + count_bits(members & ((1u << lane()) - 1));
                if (belongs && at < longest) item(Side(side), at) = mine;
                count += count_bits(members);
            }
            if (team.rank() == 0) counts[side] = smaller(count, longest);
        }
    }
};

}  // namespace cuda_sso
