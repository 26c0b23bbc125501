// Two more kernels for design_variants.cu, on cuRAND's generators. It needs a GPU and cuRAND's headers.
#include <curand_kernel.h>

#include "design_variants.cu"

// The paper's Section 3.1: a state for each thread, loaded and stored once a generation.
template <class State> struct Stored {
    static_assert(sizeof(State) <= 64, "Python allocates 64 bytes for a state");
    State *home, state;

    DEVICE Stored(const Variant& v, u32 thread) : home(static_cast<State*>(v.states) + thread), state(*home) {}
    DEVICE void store() const { *home = state; }
    DEVICE u32 next() { return curand(&state); }

    static DEVICE void seed(const Variant& v) {
        const u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
        if (thread / 32 < v.pop) curand_init(v.seed, thread, 0, static_cast<State*>(v.states) + thread);
    }
};

using StoredPhilox = Stored<curandStatePhilox4_32_10_t>;
using StoredXorwow = Stored<curandStateXORWOW_t>;

KERNEL(256) void seed_stored_philox(const Variant v) { StoredPhilox::seed(v); }
KERNEL(256) void seed_stored_xorwow(const Variant v) { StoredXorwow::seed(v); }
KERNEL(256) void stored_philox(const Variant v) { advance<StoredPhilox, 32, true>(v); }
KERNEL(256) void stored_xorwow(const Variant v) { advance<StoredXorwow, 32, true>(v); }
