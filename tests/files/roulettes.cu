// Spins a roulette as an ant does at each step, and counts the slots.
#if defined(__CUDACC__) || defined(OWN_HOST_THREADS)
#define LANES 32
#else
#define LANES 1
#endif
#include "../../kernels/ants/roulette.cuh"

using namespace cuda_sso;

struct Spins {
    const u32* weights;
    int* counts;  // the last is for no slot
    int slots, independent, ants, steps;
};

KERNEL(32) void count_spins(const Spins spins) {
    for (int ant = 0; ant < spins.ants; ++ant) {
        const u32 word = philox(u64(1), 0, 0, ant, 0).word[0];
        for (int step = 0; step < spins.steps; ++step) {
            const int slot = spin(spins.independent, spins.slots, further_word(word, step),
                                  [&](int k) { return spins.weights[k]; });
            if (lane() == 0) ++spins.counts[slot < 0 ? spins.slots : slot];
        }
    }
}
