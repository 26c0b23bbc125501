// The threads that share a run: a block on a GPU, or several under GRID_TEAM; one thread on a CPU.
//
// All of them run a strategy's code, each with its own copy of its numbers, and they divide the
// work in the loops below. A loop's function may write to arrays, but not to numbers, and may not
// start another loop. No result depends on the number of threads.
#pragma once

#if GRID_TEAM
#include "../../common/cooperative.cuh"
#endif
#include "sorts.cuh"

// In place of DEVICE, for the large steps of a long strategy. A host compiler takes far longer for
// one huge function than for its parts, and less still for those that need not be fast.
#ifdef __CUDACC__
#define APART DEVICE
#define SELDOM DEVICE
#else
#define APART inline __attribute__((flatten, noinline))
#define SELDOM inline __attribute__((flatten, noinline, cold))
#endif

#if defined(__CUDACC__) || defined(__clang__)
#define IN_ANY_ORDER
#else
#define IN_ANY_ORDER _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

class Team {
  public:
    DEVICE explicit Team(int* alarms) : alarms(alarms) {}

#if GRID_TEAM
    int blocks = 1;
    u64* arrivals = nullptr;  // at barriers
    u64 share_of_arrivals = 0;
    int* spare_order = nullptr;
    int spare_size = 0;

    // Warps are dealt to the blocks in turn, so that a short loop reaches all of them.
    DEVICE int thread() const {
        return (threadIdx.x / 32 * blocks + blockIdx.x % blocks) * 32 + threadIdx.x % 32;
    }
    DEVICE int threads() const { return blocks * blockDim.x; }

    // The blocks' additions come to 2^63, so the last one to arrive flips the top bit.
    DEVICE void sync() const {
        using namespace cuda_sso;
        __syncthreads();
        if (threadIdx.x == 0) {
            release_to_blocks();
            const u64 before = add_to_word(arrivals, share_of_arrivals);
            for (u64 now = before + share_of_arrivals; !((now ^ before) >> 63); keep_waiting())
                now = peek(arrivals);
            acquire_from_blocks();
        }
        __syncthreads();
    }
#else
    static DEVICE int thread() { return threadIdx.x; }
    static DEVICE int threads() { return blockDim.x; }
    static DEVICE void sync() { __syncthreads(); }
#endif

    // Calls f(i) for each i below count, in any order.
    template <class F> DEVICE void each(int count, F f) {
        together([&] {
            if constexpr (WARP == 1) IN_ANY_ORDER for (int i = 0; i < count; ++i) f(i);
            else NO_UNROLL for (int i = thread(); i < count; i += threads()) f(i);
        });
    }

    // Calls f(i, j) for each row and column.
    template <class F> DEVICE void each(int rows, int columns, F f) {
        together([&] {
            if constexpr (WARP == 1) {
                for (int i = 0; i < rows; ++i)
                    IN_ANY_ORDER for (int j = 0; j < columns; ++j) f(i, j);
            } else if (columns > 0) {
                const int down = cuda_sso::small_quotient(threads(), columns);
                const int across = threads() - down * columns;
                int i = cuda_sso::small_quotient(thread(), columns);
                int j = thread() - i * columns;
                NO_UNROLL while (i < rows) {
                    f(i, j);
                    i += down, j += across;
                    if (j >= columns) j -= columns, ++i;
                }
            }
        });
    }

    // One thread calls f(). This is the way to write a few entries of an array.
    template <class F> DEVICE void once(F f) {
        together([&] { if (thread() == 0) f(); });
    }

    // Of f(i) for each i below count. These functions must write nothing.
    template <class F> DEVICE double sum(int count, F f) {
        return reduce(count, 0.0, f, [](double a, double b) { return a + b; });
    }

    template <class F> DEVICE double maximum(int count, F f) {
        const auto join = [](double a, double b) { return a > b || a != a ? a : b; };
        return reduce(count, -double(INFINITY), f, join);
    }

    template <class F> DEVICE bool all(int count, F f) {
        return reduce(count, 1, f, [](int a, int b) { return int(a && b); });
    }

    // The first index with the best key(i), which is a Score or a number.
    template <class F> DEVICE int best_of(int count, F key) {
        const auto ranked = [&](int i) { return rank_of(key, i); };
        using Entry = decltype(ranked(0));
        const auto join = [](Entry a, Entry b) {
            const bool takes_b = (b.index >= 0) & ((a.index < 0) | (b < a));
            return Entry{takes_b ? b.key : a.key, takes_b ? b.index : a.index};
        };
        return reduce(count, Entry{ {}, -1 }, ranked, join).index;
    }

    // Calls use(i, the sum of f(i, j) over the columns) for each row.
    template <class F, class Use> DEVICE void sum_rows(int rows, int columns, F f, Use use) {
        if (columns <= 64)
            return each(rows, [&](int i) {
                double total = 0;
                UNROLL_BY_4 for (int j = 0; j < columns; ++j) total += f(i, j);
                use(i, total);
            });
        together([&] {
            NO_UNROLL for (int i = thread() / WARP; i < rows; i += threads() / WARP) {
                const double total = cuda_sso::joined(
                    columns, 0.0, [&](int j) { return f(i, j); },
                    [](double a, double b) { return a + b; });
                if (threadIdx.x % WARP == 0) use(i, total);
            }
        });
    }

    // Calls use(i, all terms of row i joined). The row has columns(i) terms, and start(i) gives the
    // function of the column. The order of joining must not matter, as for a count or a minimum.
    template <class T, class Columns, class Start, class Join, class Use>
    DEVICE void join_rows(int rows, Columns columns, T neutral, Start start, Join join, Use use) {
        together([&] { join_rows_now(rows, columns, neutral, start, join, use); });
    }

    // Lists the indices for which wanted(i) holds, in order, and gives their number.
    template <class F> DEVICE int compact(const Vector<int>& list, int count, F wanted) {
        int found = 0;
        if (!holds(list.size, count)) return 0;
        together([&] {
#if WARP == 1
            for (int i = 0; i < count; ++i) list[found] = i, found += bool(wanted(i));
#else
            const int lane = threadIdx.x % 32;
            NO_UNROLL for (int i = lane; i - lane < count; i += 32) {
                const bool mine = i < count && wanted(i);
                const u32 votes = __ballot_sync(0xffffffffu, mine);
                if (mine && thread() < 32) list[found + __popc(votes & ((1u << lane) - 1))] = i;
                found += __popc(votes);
            }
#endif
        });
        return found;
    }

    // A stable sort: order[0] becomes the index with the best key(i), and so on.
    template <class F> DEVICE void sort(const Vector<int>& order, int count, F key) {
        if (!holds(order.size, count)) return;
        const auto ranked = [&](int i) { return rank_of(key, i); };
#if GRID_TEAM
        constexpr long long MOST_PAIRS_FOR_A_THREAD = 400;
        if (1LL * count * count > MOST_PAIRS_FOR_A_THREAD * threads() && count <= spare_size)
            return together([&] { cuda_sso::sort_by_searching(*this, &order[0], count, ranked); });
        join_rows(
            count, [&](int) { return count; }, 0,
            [&](int i) { return [&, mine = ranked(i)](int j) { return ranked(j) < mine; }; },
            [](int a, int b) { return a + b; }, [&](int i, int place) { order[place] = i; });
#else
        if constexpr (WARP == 1) together([&] { cuda_sso::merge_sort(order, count, ranked); });
        else if (count > 256 || count > int(blockDim.x))
            cuda_sso::bitonic_sort(*this, order, count, ranked);
        else together([&] { cuda_sso::sort_by_counting(order, count, ranked); });
#endif
    }

    // For the engine and the other helpers.

    DEVICE void raise(cuda_sso::StrategyAlarm alarm) const { alarms[alarm] = 1; }

    DEVICE bool holds(long long size, int count) const {
        if (count > size) raise(cuda_sso::BEYOND_AN_ARRAY);
        return count <= size;
    }

    // The first barrier lets every thread finish reading what f will write.
    template <class F> DEVICE void together(F f) {
        if (in_a_loop) return raise(cuda_sso::NESTED_LOOP);
        sync();
        IF_REHEARSING(before_a_loop());
        in_a_loop = true;
        f();
        in_a_loop = false;
        IF_REHEARSING(after_a_loop());
        sync();
    }

#if GRID_TEAM
    // With no barriers. Loads from global memory would bound it, so a warp takes four rows at once
    // and its lanes take the columns: a row's terms then share what they load with the other three.
    template <class T, class Columns, class Start, class Join, class Use>
    DEVICE void join_rows_now(int rows, Columns columns, T neutral, Start start, Join join,
                              Use use) const {
        const int lane = thread() % 32;
        NO_UNROLL for (int first = thread() / 32 * 4; first < rows; first += threads() / 8) {
            int counts[4], fewest = 0, busy = 0;
            UNROLL for (int r = 0; r < 4; ++r) {
                counts[r] = first + r < rows ? columns(first + r) : 0;
                if (counts[r] && (!fewest || counts[r] < fewest)) fewest = counts[r], busy = r;
            }
            T mine = neutral;
            if (fewest) {
                // A row without columns repeats a busy one, so that the loop needs no test.
                const auto nth = [&](int r) { return start(first + (counts[r] ? r : busy)); };
                const decltype(start(0)) terms[4] = {nth(0), nth(1), nth(2), nth(3)};
                T totals[4] = {neutral, neutral, neutral, neutral};
                UNROLL_BY_4 for (int j = lane; j < fewest; j += 32)
                    UNROLL for (int r = 0; r < 4; ++r) totals[r] = join(totals[r], terms[r](j));
                UNROLL for (int r = 0; r < 4; ++r) {
                    NO_UNROLL for (int j = fewest + lane; j < counts[r]; j += 32)
                        totals[r] = join(totals[r], terms[r](j));
                }
                NO_UNROLL for (int distance = 1; distance < 32; distance *= 2)
                    UNROLL for (T& total : totals)
                        total = join(total, cuda_sso::from_lane_across(distance, total));
                UNROLL for (int r = 0; r < 4; ++r)
                    if (lane == r && counts[r]) mine = totals[r];
            }
            __syncwarp();  // `use` may change what `columns` reads
            if (lane < 4 && first + lane < rows) use(first + lane, mine);
        }
    }
#else
    // With no barriers. Spare threads share a row.
    template <class T, class Columns, class Start, class Join, class Use>
    DEVICE void join_rows_now(int rows, Columns columns, T neutral, Start start, Join join,
                              Use use) const {
        int shift = 0;
        while (2 << shift <= WARP && rows <= threads() >> (shift + 1)) ++shift;
        const int helpers = 1 << shift, helper = thread() & (helpers - 1);
        const int in_warp = thread() % WARP >> shift;
        NO_UNROLL for (int i = thread() >> shift; i - in_warp < rows; i += threads() >> shift) {
            T total = neutral;
            if (const int count = i < rows ? columns(i) : 0) {
                const auto term = start(i);
                UNROLL_BY_4 for (int j = helper; j < count; j += helpers)
                    total = join(total, term(j));
            }
            NO_UNROLL for (int distance = 1; distance < helpers; distance *= 2)
                total = join(total, cuda_sso::from_lane_across(distance, total));
            if (i < rows && helper == 0) use(i, total);
        }
    }
#endif

  private:
    int* alarms;
    bool in_a_loop = false;

    template <class F> static DEVICE auto rank_of(F& key, int i) {
        auto found = key(i);
        return cuda_sso::Ranked<decltype(found)>{found, i};
    }

    // Every warp finds it for itself, which saves the barriers.
    template <class T, class F, class Join> DEVICE T reduce(int count, T neutral, F f, Join join) {
        if (!in_a_loop) return cuda_sso::joined(count, neutral, f, join);
        raise(cuda_sso::NESTED_LOOP);
        return neutral;
    }
};
