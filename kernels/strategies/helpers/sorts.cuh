// The stable sorts among which Team::sort chooses. ranked(i) gives entry i's key and index.
#pragma once

#include "../../common/score.cuh"
#include "arrays.cuh"
#include "in_warp.cuh"

namespace cuda_sso {

// For scores and for numbers of any type. Lower is better, and anything is better than NaN.
template <class Key> DEVICE bool precedes(Key a, Key b) {
    if constexpr (__is_class(Key)) return better(a, b);
    else return !(a >= b) & (a == a);
}

template <class Key> struct Ranked {
    Key key;
    int index;

    DEVICE bool operator<(const Ranked& other) const {
        return precedes(key, other.key) | (!precedes(other.key, key) & (index < other.index));
    }
};

// A merge sort. Short runs are sorted by counting. Then an entry's place in two merged runs is
// its place in its own, and the number before it in the other, which a binary search gives.
template <class Threads, class F>
DEVICE void sort_by_searching(const Threads& team, int* order, int count, F ranked) {
    constexpr int SHORTEST = 64;
    int *from = order, *to = team.spare_order;
    const auto swap = [&] { int* const other = from; from = to, to = other; };
    for (int width = SHORTEST; width < count; width *= 2) swap();  // so that it ends in `order`
    NO_UNROLL for (int i = team.thread(); i < count; i += team.threads()) {
        const auto mine = ranked(i);
        const int first = i & -SHORTEST, end = smaller(first + SHORTEST, count);
        int place = first;
        UNROLL_BY_4 for (int other = first; other < end; ++other) place += ranked(other) < mine;
        from[place] = i;
    }
    NO_UNROLL for (int width = SHORTEST; width < count; width *= 2, swap()) {
        team.sync();
        NO_UNROLL for (int n = team.thread(); n < count; n += team.threads()) {
            const auto mine = ranked(from[n]);
            const int first = (n ^ width) & -width;
            int low = first, high = smaller(first + width, count);
            NO_UNROLL while (low < high) {
                const int middle = (low + high) / 2;
                if (ranked(from[middle]) < mine) low = middle + 1;
                else high = middle;
            }
            to[(n & ~width) + low - first] = mine.index;
        }
    }
}

// Each comparison points the same way, so the count need not be a power of two.
template <class Threads, class F>
DEVICE void bitonic_sort(Threads& team, const Vector<int>& order, int count, F ranked) {
    team.each(count, [&](int i) { order[i] = i; });
    team.together([&] {
        NO_UNROLL for (int half = 1; half < count; half *= 2)
            NO_UNROLL for (int gap = half; gap > 0; gap /= 2) {
                NO_UNROLL for (int n = team.thread(); 2 * n - (n & (gap - 1)) < count;
                               n += team.threads()) {
                    const int low = 2 * n - (n & (gap - 1));
                    const int high = low ^ (gap == half ? 2 * gap - 1 : gap);
                    if (high >= count) continue;
                    const int a = order[low], b = order[high];
                    if (ranked(b) < ranked(a)) order[low] = b, order[high] = a;
                }
                team.sync();
            }
    });
}

// An entry's place is the number of those before it. Spare threads share that count.
template <class F> DEVICE void sort_by_counting(const Vector<int>& order, int count, F ranked) {
    const int for_each = small_quotient(blockDim.x, larger(count, 1));
    const int shift = smaller(3, 31 - __clz(for_each));
    const int helpers = 1 << shift, i = threadIdx.x >> shift;
    const int helper = threadIdx.x - (i << shift);
    int place = 0;
    if (i < count) {
        const auto mine = ranked(i);
        UNROLL_BY_4 for (int other = helper; other < count; other += helpers)
            place += ranked(other) < mine;
    }
    NO_UNROLL for (int distance = 1; distance < helpers; distance *= 2)
        place += from_lane_across(distance, place);
    if (i < count && helper == 0) order[place] = i;
}

template <class F> DEVICE void merge_sort(const Vector<int>& order, int count, F ranked) {
    using Entry = decltype(ranked(0));
    Entry* const memory = new Entry[2 * size_t(count)];
    Entry *from = memory, *to = memory + count;
    for (int i = 0; i < count; ++i) from[i] = ranked(i);
    for (int width = 1; width < count; width *= 2) {
        for (int first = 0; first < count; first += 2 * width) {
            const int middle = smaller(first + width, count);
            const int end = smaller(middle + width, count);
            int a = first, b = middle, next = first;
            while (a < middle && b < end) {
                const bool takes_b = precedes(from[b].key, from[a].key);
                to[next++] = from[takes_b ? b : a], b += takes_b, a += !takes_b;
            }
            while (next < end) to[next++] = from[a < middle ? a++ : b++];
        }
        Entry* const merged = to;
        to = from, from = merged;
    }
    for (int i = 0; i < count; ++i) order[i] = from[i].index;
    delete[] memory;
}

}  // namespace cuda_sso
