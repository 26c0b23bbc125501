// Where an instance's arrays and a search's working memory lie.
#pragma once

#include "../common/cooperative.cuh"
#include "job.cuh"
#include "loops.cuh"

// Hands out a room's bytes, in pieces that begin at multiples of 16.
struct Shelf {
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

DEVICE char* room_in_memory(const Job& job, int k) { return job.rooms + k * job.room_bytes; }

DEVICE char* chip_memory() {
#if ON_CHIP || SHARED_DATA
    return (char*)launch_shared_memory();
#else
    return nullptr;
#endif
}

struct alignas(16) Sixteen { u32 word[4]; };

template <class AnyTeam>
DEVICE void copy_bytes(const AnyTeam& team, char* to, const char* from, u64 bytes) {
    copy(team, (Sixteen*)to, (const Sixteen*)from, int(bytes / 16));
}
