// The part of a draw that no generation changes, which a thread keeps in shared memory.
//
// The generation is only the second word of Philox's counter, and takes three rounds to reach all
// four. So a draw needs 15 of its 20 products, and they are the GPU's slowest instructions here.
// Limits: only the first word of each variable is drawn so. The table begins the launch's shared
// memory, and has an entry for each of a thread's chunks.
#pragma once

#include "../../../common/cooperative.cuh"
#include "../../random.cuh"

namespace cuda_sso {

#if CUDA_SSO_PREPARED
constexpr int PREPARED_ENTRIES = SLOTS * CHUNKS | 1;  // odd, so that no banks collide
#else
constexpr int PREPARED_ENTRIES = 0;
#endif

DEVICE void* after_prepared_draws() {
    return static_cast<Words*>(launch_shared_memory()) + PREPARED_ENTRIES * blockDim.x;
}

class PreparedDraws {
    // philox.cuh cannot name them, since an objective's macros reach that file.
    static constexpr u32 PHILOX_M0 = 0xD2511F53u, PHILOX_M1 = 0xCD9E8D57u;
    struct alignas(16) Entry { u32 word[4]; };

    int slot = 0;
    u32 of_particle = 0;

    DEVICE Entry& entry(int chunk) const {
        Entry* const table = static_cast<Entry*>(launch_shared_memory());
        return table[threadIdx.x * PREPARED_ENTRIES + slot * CHUNKS + chunk];
    }

  public:
    DEVICE void prepare(const CounterDraws& draws, int slot_in_tile) {
        const auto& key = draws.keys.word;
        const Product<u32> particle = multiply(draws.particle, PHILOX_M1);
        slot = slot_in_tile, of_particle = particle.high ^ key[0][0];
        UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
            const auto first = multiply(variable_stream(0) + lane_offset(chunk) / 4, PHILOX_M0);
            const auto second = multiply(first.high ^ draws.run ^ key[0][1], PHILOX_M1);
            const auto third = multiply(second.high ^ particle.low ^ key[1][0], PHILOX_M0);
            entry(chunk) = Entry{first.low ^ key[1][1], second.low ^ key[2][0],
                                 third.high ^ key[2][1], third.low};
        }
    }

    DEVICE Words draw(const CounterDraws& draws, int chunk) const {
        const Entry kept = entry(chunk);
        const auto second = multiply(of_particle ^ draws.generation, PHILOX_M0);
        const auto third = multiply(second.high ^ kept.word[0], PHILOX_M1);
        Words words{third.high ^ kept.word[1], third.low, second.low ^ kept.word[2], kept.word[3]};
        philox_rounds(draws.keys, words.word, 3);
        return words;
    }
};

}  // namespace cuda_sso
