// cuRAND's own words, through its documented calls alone. In: four words of counter, then two of
// key.
#include <curand_kernel.h>

#include "../../kernels/common/portable.cuh"

struct Call { const u32* in; u32* out; };

KERNEL(1) void apply_curand(const Call call) {
    const u32* in = call.in + 6 * blockIdx.x;
    curandStatePhilox4_32_10_t state;
    curand_init(u64(in[5]) << 32 | in[4], u64(in[3]) << 32 | in[2], 4 * (u64(in[1]) << 32 | in[0]),
                &state);
    for (int k = 0; k < 4; ++k) call.out[4 * blockIdx.x + k] = curand(&state);
}
