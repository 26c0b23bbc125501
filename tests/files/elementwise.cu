// Kernels that expose the common code to tests: one block for each element.
#include "../../kernels/common/math.cuh"
#include "../../kernels/common/philox.cuh"

struct Call { const void* in; void* out; };

#define APPLY(function)                        \
    static_cast<real*>(call.out)[blockIdx.x] = \
        function(static_cast<const real*>(call.in)[blockIdx.x])

KERNEL(1) void apply_sin(const Call call) { APPLY(math::sin); }
KERNEL(1) void apply_cos(const Call call) { APPLY(math::cos); }
KERNEL(1) void apply_exp(const Call call) { APPLY(math::exp); }
KERNEL(1) void apply_log(const Call call) { APPLY(math::log); }
KERNEL(1) void apply_expm1(const Call call) { APPLY(math::expm1); }
KERNEL(1) void apply_sin_turns(const Call call) { APPLY(math::sin_turns); }
KERNEL(1) void apply_cos_turns(const Call call) { APPLY(math::cos_turns); }
KERNEL(1) void apply_one_minus_cos_turns(const Call call) { APPLY(math::one_minus_cos_turns); }

KERNEL(1) void apply_uniform(const Call call) {
    static_cast<real*>(call.out)[blockIdx.x] =
        uniform(static_cast<const u32*>(call.in)[blockIdx.x]);
}

// In: four words of counter, then two of key.
KERNEL(1) void apply_philox(const Call call) {
    const u32* in = static_cast<const u32*>(call.in) + 6 * blockIdx.x;
    static_cast<Words*>(call.out)[blockIdx.x] =
        philox(u64(in[5]) << 32 | in[4], in[0], in[1], in[2], in[3]);
}
