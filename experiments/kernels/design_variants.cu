// The choices that Section 3 of Zhu et al. discusses, side by side. No optimizer uses this file.
//
// Each kernel steps, evaluates and updates pBest for one generation of float32 Rosenbrock. They
// differ only in the threads that share a particle, the layout and the generator. As the paper
// describes, a thread takes single variables and has a generator of its own. gBest stays at the
// origin, since finding it would cost the same in all. A launch at generation 0 starts the swarm.
#include "../../kernels/common/philox.cuh"

struct Variant {
    float *x, *pbest, *pbest_score;
    const float* gbest;
    void* states;
    u64 seed;
    int pop, dim, generation;
};

constexpr float LOWER = -2.048f, WIDTH = 4.096f, CW = 0.3f, CP = 0.6f, CG = 0.8f;

// Philox as the product uses it: computed from a counter, with nothing in memory.
struct CounterPhilox {
    const Variant& variant;
    u32 thread, drawn = 0;
    Words words{};

    DEVICE CounterPhilox(const Variant& variant, u32 thread) : variant(variant), thread(thread) {}
    DEVICE void store() const {}

    DEVICE u32 next() {
        if (drawn++ % 4 == 0)
            words = philox(variant.seed, drawn / 4, variant.generation, thread, 0);
        const u32 word = words.word[0];
        words = Words{words.word[1], words.word[2], words.word[3], 0};
        return word;
    }
};

template <class Generator, int THREADS, bool PARTICLE_MAJOR> DEVICE void advance(const Variant& v) {
    const u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
    const int particle = thread / THREADS, lane = thread % THREADS;
    if (particle >= v.pop) return;
    const auto at = [&](int i) {
        return PARTICLE_MAJOR ? size_t(particle) * v.dim + i : size_t(i) * v.pop + particle;
    };
    const bool start = v.generation == 0;
    const float old_score = start ? INFINITY : v.pbest_score[particle];

    Generator generator(v, thread);
    for (int i = lane; i < v.dim; i += THREADS) {
        const float rho = uniform(generator.next());
        const float fresh = LOWER + WIDTH * (start ? rho : (rho - CG) * (1 / (1 - CG)));
        if (start) {
            v.x[at(i)] = fresh;
        } else {
            const float x = v.x[at(i)], pbest = v.pbest[at(i)], gbest = v.gbest[i];
            v.x[at(i)] = rho < CW ? x : rho < CP ? pbest : rho < CG ? gbest : fresh;
        }
    }
    generator.store();
    if (THREADS > 1) __syncwarp();

    float score = 0;
    for (int i = lane; i + 1 < v.dim; i += THREADS) {
        const float x = v.x[at(i)], valley = v.x[at(i + 1)] - x * x;
        score += 100 * valley * valley + (1 - x) * (1 - x);
    }
    for (int distance = 1; distance < THREADS; distance *= 2)
        score += __shfl_xor_sync(0xffffffffu, score, distance, 32);

    if (!(score < old_score)) return;
    for (int i = lane; i < v.dim; i += THREADS) v.pbest[at(i)] = v.x[at(i)];
    if (lane == 0) v.pbest_score[particle] = score;
}

KERNEL(256) void warp_particle_major(const Variant v) { advance<CounterPhilox, 32, true>(v); }
KERNEL(256) void warp_strided(const Variant v) { advance<CounterPhilox, 32, false>(v); }
KERNEL(256) void thread_particle_major(const Variant v) { advance<CounterPhilox, 1, true>(v); }
KERNEL(256) void thread_strided(const Variant v) { advance<CounterPhilox, 1, false>(v); }
