// Where an instance's arrays and a search's working memory lie.
#pragma once

#include "../common/cooperative.cuh"
#include "job.cuh"
#include "loops.cuh"

namespace cuda_sso {

// Hands out a workspace's bytes, in pieces that begin at multiples of 16.
struct BumpAllocator {
    char* start;
    size_t used = 0;

    template <class T> DEVICE T* take(size_t count) {
        T* const piece = (T*)(start + used);
        used += (count * sizeof(T) + 15) / 16 * 16;
        return piece;
    }
};

// An array of the instance.
template <class T> struct Data {
    const T* values;
    int rows, columns;

    template <class Piece> static DEVICE Piece read(const Piece* address) {
#ifdef __CUDA_ARCH__
        if constexpr (READ_ONLY_DATA) return __ldg(address);
#endif
        return *address;
    }

    DEVICE T operator[](int k) const { return read(values + k); }
    DEVICE T operator()(int row, int column) const { return read(values + row * columns + column); }
};

template <class T> DEVICE Data<T> data_at(const char* data, Array array) {
    return {(const T*)(data + array.offset), array.rows, array.columns};
}

DEVICE char* global_workspace(const Job& job, int k) {
    return job.workspaces + k * job.workspace_bytes;
}

// As many bytes as the launch asked for. A CPU has none.
DEVICE char* shared_memory() {
#if LANES > 1
    return (char*)launch_shared_memory();
#else
    return nullptr;
#endif
}

struct alignas(16) Bytes16 { u32 word[4]; };

template <class AnyTeam>
DEVICE void copy_bytes(const AnyTeam& team, char* to, const char* from, u64 bytes) {
    copy(team, (Bytes16*)to, (const Bytes16*)from, int(bytes / 16));
}

}  // namespace cuda_sso
