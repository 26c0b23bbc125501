// Nothing but independent float32 FMAs, to measure a device's peak rate. No optimizer uses it.
//
// Each thread keeps enough chains going to fill the arithmetic units, and few enough to stay in
// registers. On a CPU the chains become vectors.
#include "../../kernels/common/math.cuh"

#if defined(__CUDACC__)
constexpr int CHAINS = 16;
#elif defined(__AVX512F__)
constexpr int CHAINS = 192;
#else
constexpr int CHAINS = 96;
#endif

struct Peak {
    float* out;  // out[0] gets the operations that one thread did
    int rounds;
    float factor, addend;
};

KERNEL(256) void multiply_and_add(const Peak peak) {
    float chain[CHAINS];
    for (int k = 0; k < CHAINS; ++k) chain[k] = float(k + threadIdx.x);
    for (int round = 0; round < peak.rounds; ++round)
        for (int k = 0; k < CHAINS; ++k) chain[k] = math::fma(chain[k], peak.factor, peak.addend);

    // The sum is never negative, but the compiler cannot know that and must do the work.
    float sum = 0;
    for (int k = 0; k < CHAINS; ++k) sum += chain[k];
    if (sum < 0 || (blockIdx.x == 0 && threadIdx.x == 0)) peak.out[0] = 2.0f * CHAINS * peak.rounds;
}
