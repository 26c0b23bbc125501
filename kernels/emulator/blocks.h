// Cooperative launches and clusters for fibers.h: each block gets a host thread and shared memory.
//
// Only one runs at a time, and it goes on until it must wait for another block. So blocks get as
// far out of step as the kernel lets them, and always in the same way. The launch fails if all
// blocks wait, or if one writes past the shared memory that it asked for.
#include <pthread.h>
#include <semaphore.h>

namespace cuda_sso {
namespace turns {

constexpr unsigned MOST_BLOCKS = 1024;
constexpr int GUARD_BYTES = 4096;
constexpr char POISON = char(0xFE);

static sem_t turn[MOST_BLOCKS];
static bool finished[MOST_BLOCKS], failed;
static unsigned waits_without_progress;
static char* memory_of[MOST_BLOCKS];
static unsigned counters[MOST_BLOCKS][3];  // for clusters.h

inline void pass() {
    for (unsigned step = 1; step <= gridDim.x; ++step) {
        const unsigned distance = fibers::backwards ? gridDim.x - step : step;
        const unsigned next = (blockIdx.x + distance) % gridDim.x;
        if (!finished[next]) return void(sem_post(&turn[next]));
    }
}

inline void await() {
    while (sem_wait(&turn[blockIdx.x]) != 0) {}
}

inline void* run_block(void* number) {
    blockIdx.x = unsigned(size_t(number));
    const int size = fibers::shared_bytes + GUARD_BYTES;
    await();
    // It exists only while the block runs, so an early or late access from another one crashes.
    char*& shared_memory = memory_of[blockIdx.x];
    shared_memory = static_cast<char*>(memset(malloc(size), POISON, size));
    bool sound = fibers::run_block(fibers::Stacks());
    for (int byte = size - GUARD_BYTES; byte < size; ++byte) sound &= shared_memory[byte] == POISON;
    free(shared_memory);
    shared_memory = nullptr;
    failed |= !sound;
    finished[blockIdx.x] = true;
    pass();
    return nullptr;
}

}  // namespace turns

inline bool fibers::run_blocks_in_turns() {
    if (gridDim.x > turns::MOST_BLOCKS) return false;
    pthread_t threads[turns::MOST_BLOCKS];
    turns::failed = false;
    turns::waits_without_progress = 0;
    for (size_t block = 0; block < gridDim.x; ++block) {
        turns::finished[block] = false;
        memset(turns::counters[block], 0, sizeof turns::counters[block]);
        sem_init(&turns::turn[block], 0, 0);
        pthread_create(&threads[block], nullptr, turns::run_block, (void*)block);
    }
    sem_post(&turns::turn[fibers::nth(0, gridDim.x)]);
    for (unsigned block = 0; block < gridDim.x; ++block) pthread_join(threads[block], nullptr);
    return !turns::failed;
}

inline void fence_blocks() {}
inline void release_to_blocks() {}
inline void acquire_from_blocks() {}
inline void* launch_shared_memory() { return turns::memory_of[blockIdx.x]; }

inline void keep_waiting() { fibers::wait(fibers::POLLING); }

inline bool fibers::let_other_blocks_run() {
    if (++turns::waits_without_progress > 3 * gridDim.x) return false;
    turns::pass();
    turns::await();
    return true;
}

inline unsigned long long peek(const unsigned long long* word) { return *word; }

inline void publish(unsigned long long* word, unsigned long long value) {
    *word = value;
    turns::waits_without_progress = 0;
}

inline void peek_pair(const unsigned long long* words, unsigned long long& first,
                      unsigned long long& second) {
    first = words[0], second = words[1];
}

inline unsigned long long add_to_word(unsigned long long* word, unsigned long long value) {
    publish(word, *word + value);
    return *word - value;
}

inline void raise_word(unsigned long long* word, unsigned long long value) {
    if (value > *word) publish(word, value);
}

}  // namespace cuda_sso
