// The emulator's common/cluster.cuh. A value arrives at once, and is counted by its round.
#if CLUSTER > 1
#define IN_CLUSTERS

namespace cuda_sso {

inline unsigned block_of(int rank) { return blockIdx.x / CLUSTER * CLUSTER + rank; }

inline void count_up(unsigned& counter, unsigned by) {
    counter += by;
    turns::waits_without_progress = 0;
}

static thread_local unsigned barriers_met[1024];

inline void arrive() { count_up(turns::counters[block_of(0)][2], 1), ++barriers_met[threadIdx.x]; }

inline void wait_for_all() {
    const unsigned all = barriers_met[threadIdx.x] * CLUSTER * blockDim.x;
    while (turns::counters[block_of(0)][2] < all) keep_waiting();
}

inline void sync_cluster() { arrive(), wait_for_all(); }

template <class T> T* in_block(int rank, T* mine) {
    const auto offset = reinterpret_cast<char*>(mine) - turns::memory_of[blockIdx.x];
    return reinterpret_cast<T*>(turns::memory_of[block_of(rank)] + offset);
}

struct Inbox {
    unsigned round = 0;

    void begin_round() const { arrive(); }

    template <class T> void send(int rank, T* place, T value) const {
        *in_block(rank, place) = value;
        count_up(turns::counters[block_of(rank)][round % 2], sizeof value);
    }

    void await(unsigned bytes) {
        while (turns::counters[blockIdx.x][round % 2] != (round / 2 + 1) * bytes) keep_waiting();
        wait_for_all();
        ++round;
    }
};

}  // namespace cuda_sso
#endif
