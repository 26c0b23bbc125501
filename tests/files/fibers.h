// Runs real multi-lane kernels on one CPU thread: each CUDA thread is a fiber.
//
// A fiber runs until it meets a barrier or a shuffle, and a warp runs until it meets a block's
// barrier. Blocks run one at a time. Going through all of them forwards and then backwards exposes
// a missing barrier, and a barrier that some thread never reaches fails the launch.
#define OWN_HOST_THREADS
#define __shared__ static

#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

struct GridIndex { unsigned x; };
static GridIndex threadIdx, blockIdx, blockDim, gridDim;

namespace fibers {

enum State { READY, AT_WARP_BARRIER, AT_BLOCK_BARRIER, DONE };
constexpr size_t STACK_BYTES = 32 * 1024;

struct Fiber {
    ucontext_t context;
    State state;
    unsigned long long offered;
};

static Fiber fiber[1024];
static unsigned long long exchanged[1024];
static ucontext_t scheduler;
static void (*body)();
static bool backwards;

inline unsigned nth(unsigned n, unsigned count) { return backwards ? count - 1 - n : n; }

inline void wait(State barrier, unsigned long long offered = 0) {
    Fiber& self = fiber[threadIdx.x];
    self.state = barrier;
    self.offered = offered;
    swapcontext(&self.context, &scheduler);
}

inline unsigned count(State state, unsigned first, unsigned threads) {
    unsigned found = 0;
    for (unsigned t = first; t < first + threads; ++t) found += fiber[t].state == state;
    return found;
}

// Every kernel here names the whole warp or block, so a barrier needs every thread of it.
inline bool release(State barrier, unsigned first, unsigned threads) {
    if (count(barrier, first, threads) != threads) return false;
    for (unsigned t = first; t < first + threads; ++t) {
        if (barrier == AT_WARP_BARRIER) exchanged[t] = fiber[t].offered;
        fiber[t].state = READY;
    }
    return true;
}

static bool block_vote;

inline bool run_block(char* stacks) {
    const unsigned threads = blockDim.x, warps = (threads + 31) / 32;
    for (unsigned t = 0; t < threads; ++t) {
        getcontext(&fiber[t].context);
        fiber[t].context.uc_stack = stack_t{stacks + t * STACK_BYTES, 0, STACK_BYTES};
        fiber[t].context.uc_link = &scheduler;
        makecontext(&fiber[t].context, [] { body(); fiber[threadIdx.x].state = DONE; }, 0);
        fiber[t].state = READY;
    }
    do {
        for (unsigned w = 0; w < warps; ++w) {
            const unsigned first = 32 * nth(w, warps);
            const unsigned lanes = threads - first < 32 ? threads - first : 32;
            do {
                for (unsigned l = 0; l < lanes; ++l) {
                    threadIdx.x = first + nth(l, lanes);
                    if (fiber[threadIdx.x].state == READY)
                        swapcontext(&scheduler, &fiber[threadIdx.x].context);
                }
            } while (release(AT_WARP_BARRIER, first, lanes));
        }
        block_vote = false;
        for (unsigned t = 0; t < threads; ++t) block_vote |= fiber[t].offered != 0;
    } while (release(AT_BLOCK_BARRIER, 0, threads));
    return count(DONE, 0, threads) == threads;
}

template <class T> T shuffle(T value, unsigned source) {
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof value);
    wait(AT_WARP_BARRIER, bits);
    memcpy(&value, &exchanged[source], sizeof value);
    return value;
}

}  // namespace fibers

inline void __syncthreads() { fibers::wait(fibers::AT_BLOCK_BARRIER); }
inline void __syncwarp() { fibers::wait(fibers::AT_WARP_BARRIER); }
inline void __threadfence() {}

inline int __syncthreads_or(int vote) {
    fibers::wait(fibers::AT_BLOCK_BARRIER, vote != 0);
    return fibers::block_vote;
}

inline int __any_sync(unsigned, int vote) {
    fibers::wait(fibers::AT_WARP_BARRIER, vote != 0);
    for (unsigned lane = 0; lane < 32; ++lane)
        if (fibers::exchanged[threadIdx.x / 32 * 32 + lane]) return 1;
    return 0;
}

template <class T> T __shfl_sync(unsigned, T value, int source, int width) {
    return fibers::shuffle(value, threadIdx.x / width * width + source % width);
}

template <class T> T __shfl_xor_sync(unsigned, T value, int mask, int) {
    return fibers::shuffle(value, threadIdx.x ^ mask);
}

inline unsigned atomicInc(unsigned* counter, unsigned limit) {
    const unsigned old = *counter;
    *counter = old >= limit ? 0 : old + 1;
    return old;
}

// A negative number of threads asks for the reverse order.
template <class Arguments>
int run_grid(void (*kernel)(Arguments), unsigned blocks, int threads, const void* arguments) {
    static void (*launched)(Arguments);
    static const Arguments* given;
    launched = kernel;
    given = static_cast<const Arguments*>(arguments);
    fibers::body = [] { launched(*given); };
    fibers::backwards = threads < 0;
    gridDim.x = blocks;
    blockDim.x = abs(threads);

    char* stacks = static_cast<char*>(malloc(blockDim.x * fibers::STACK_BYTES));
    bool finished = true;
    for (unsigned block = 0; block < blocks && finished; ++block) {
        blockIdx.x = fibers::nth(block, blocks);
        finished = fibers::run_block(stacks);
    }
    free(stacks);
    return !finished;
}
