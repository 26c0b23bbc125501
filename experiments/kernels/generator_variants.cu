// More kernels for design_variants.cu, on cuRAND's generators. It needs a GPU and cuRAND's headers.
#include <curand_kernel.h>

#include "design_variants.cu"

// The paper's Section 3.1: a state for each thread, loaded and stored once a generation.
template <class State> struct Stored {
    static_assert(sizeof(State) <= 64, "Python allocates 64 bytes for a state");
    State *home, state;

    DEVICE Stored(const Variant& v, u32 thread)
        : home(static_cast<State*>(v.states) + thread), state(*home) {}
    DEVICE void store() const { *home = state; }
    DEVICE u32 next() { return curand(&state); }

    static DEVICE void seed(const Variant& v) {
        const u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
        if (thread / 32 < v.pop)
            curand_init(v.seed, thread, 0, static_cast<State*>(v.states) + thread);
    }
};

using StoredPhilox = Stored<curandStatePhilox4_32_10_t>;
using StoredXorwow = Stored<curandStateXORWOW_t>;

KERNEL(256) void seed_philox(const Variant v) { StoredPhilox::seed(v); }
KERNEL(256) void seed_xorwow(const Variant v) { StoredXorwow::seed(v); }
KERNEL(256) void stored_philox(const Variant v) { advance<StoredPhilox, 32, true>(v); }
KERNEL(256) void stored_xorwow(const Variant v) { advance<StoredXorwow, 32, true>(v); }

// A generator alone: each thread draws `dim` words in the fastest way that cuRAND offers.
DEVICE u32 four_words(StoredXorwow& xorwow) {
    return xorwow.next() ^ xorwow.next() ^ xorwow.next() ^ xorwow.next();
}

DEVICE u32 four_words(StoredPhilox& philox) {
    const uint4 words = curand4(&philox.state);
    return words.x ^ words.y ^ words.z ^ words.w;
}

template <class Generator> DEVICE void draw(const Variant& v) {
    const u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (thread / 32 >= v.pop) return;
    Generator generator(v, thread);
    u32 mixed = 0;
    for (int i = 0; i < v.dim; i += 4) mixed ^= four_words(generator);
    generator.store();
    if (mixed == 0) v.pbest_score[thread / 32] = 0;  // so that no word can be left out
}

KERNEL(256) void draw_philox(const Variant v) { draw<StoredPhilox>(v); }
KERNEL(256) void draw_xorwow(const Variant v) { draw<StoredXorwow>(v); }
