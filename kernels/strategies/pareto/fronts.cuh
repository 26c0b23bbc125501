// What a strategy for several objectives is given. docs/pareto.md is the manual.
//
// It is a `struct Strategy : ParetoRun`. Its candidates are the parents, and then the points of x
// that have just been scored. tell() puts them in `order`, and keeps some as the next parents. The
// result is the parents that no other dominates. All objectives are minimized here.
//
// Candidates are compared in pairs, but no pair is stored, so memory is linear in them.
#pragma once

#include "../strategy.cuh"

struct alignas(sizeof(real) * OBJECTIVE_COUNT == 8 ? 8 : 16) Values {
    real value[OBJECTIVE_COUNT];

    DEVICE real& operator[](int k) { return value[k]; }
    DEVICE real operator[](int k) const { return value[k]; }
};

// Of two equal points the earlier one dominates, so that copies cannot fill a front.
DEVICE bool dominates(Values a, int index_of_a, Values b, int index_of_b) {
    bool nowhere_worse = true, nowhere_better = true;
    UNROLL for (int k = 0; k < OBJECTIVE_COUNT; ++k)
        nowhere_worse &= a[k] <= b[k], nowhere_better &= a[k] >= b[k];
    return nowhere_worse & (!nowhere_better | (index_of_a < index_of_b));
}

// Lexicographic order, in which a point follows all that dominate it.
DEVICE bool better(Values a, Values b) {
    bool is_before = false;
    UNROLL for (int k = OBJECTIVE_COUNT - 1; k >= 0; --k)
        is_before = (a[k] < b[k]) | ((a[k] == b[k]) & is_before);
    return is_before;
}

// A key to sort by. The lower tier wins, and then the lower value, which must not be NaN.
struct alignas(2 * sizeof(real)) Tiered {
    int tier;
    real value;
};

DEVICE bool better(Tiered a, Tiered b) {
    return (a.tier < b.tier) | ((a.tier == b.tier) & (a.value < b.value));
}

namespace cuda_sso {

// These two may be called by many threads at once.
DEVICE int next_place(int* count) {
#ifdef __CUDACC__
    return atomicAdd(count, 1);
#else
    return (*count)++;
#endif
}

DEVICE void lower_to(u64* least, u64 word) {
#ifdef __CUDACC__
    if (word < *static_cast<volatile u64*>(least)) atomicMin(least, word);
#else
    *least = smaller(*least, word);
#endif
}

// Words that are in the order of their numbers, and back.
DEVICE u64 ordered(double number) {
    const u64 bits = same_bits<u64>(number);
    return bits >> 63 ? ~bits : bits | 1ull << 63;
}

DEVICE real number_of(u64 word) {
    return real(same_bits<double>(word >> 63 ? word ^ 1ull << 63 : ~word));
}

}  // namespace cuda_sso

class ParetoRun : public Run {
  public:
    static constexpr int M = OBJECTIVE_COUNT;

    // The ranks of candidates that are in no front, from better to worse.
    static constexpr int UNSORTED = 1 << 30, INFEASIBLE = UNSORTED + 1, NO_VALUE = UNSORTED + 2;

    // For each candidate. The first four follow one that is kept. Python reads the first two.
    Vector<Values> f = vector<Values>(2 * most_pop);
    Vector<real> violation = vector<real>(2 * most_pop);  // NaN if it is feasible with a NaN in f
    Vector<int> rank = vector<int>(2 * most_pop);         // its front, from 0
    Vector<real> room = vector<real>(2 * most_pop);       // how far it is from its neighbours
    Vector<int> order = vector<int>(2 * most_pop);

    DEVICE ParetoRun(const Run& run) : Run(run) {}

    DEVICE int candidates() const { return parents + pop; }
    DEVICE const real* point(int i) const { return i < parents ? pbest[i] : x[i - parents]; }

    // Non-dominated sorting. It ranks whole fronts of the feasible candidates, until `wanted` of
    // them have a rank, and gives how many have. `order` lists them, front by front.
    DEVICE int sort_fronts(int wanted) {
        each(candidates(), [&](int i) {
            const real v = violation[i];
            rank[i] = v == 0 ? UNSORTED : v == v ? INFEASIBLE : NO_VALUE;
            compared[i] = v == 0 ? f[i] : Values{}, front_size[i] = 0;
        });
        return WARP == 1 ? rank_by_sweeping(wanted) : rank_by_counting(wanted);
    }

    // How many fronts hold the candidates that sort_fronts() has just ranked.
    DEVICE int front_count(int ranked) const { return ranked ? rank[order[ranked - 1]] + 1 : 0; }

    // Deb's crowding distance becomes the `room` of each candidate in a front.
    DEVICE void measure_crowding() {
        NO_UNROLL for (int k = 0; k < M; ++k) {
            order_by([&](int i) { return Tiered{rank[i], rank[i] < UNSORTED ? f[i][k] : 0}; });
            each(candidates(), [&](int place) {
                const int i = order[place], front = rank[i];
                real gap = 0;
                if (front < UNSORTED) {
                    const int first = front_start[front], last = first + front_size[front] - 1;
                    const real range = f[order[last]][k] - f[order[first]][k];
                    if (place == first || place == last) gap = range > 0 ? real(INFINITY) : 0;
                    else gap = (f[order[place + 1]][k] - f[order[place - 1]][k]) / range;
                }
                room[i] = (k ? room[i] : 0) + (gap > 0 ? gap : 0);
            });
        }
    }

    // Another `room`, after the indicator ISDE+ of Pamulapati, Mallipeddi and Suganthan (2019): the
    // least by which a candidate beats any of its front whose objectives have a lower sum. Of two
    // that are close only one loses its room, and it works in any number of objectives.
    DEVICE void measure_margins() {
        find_limits();
        each(candidates(), [&](int i) {
            Values scaled;
            real sum = 0;
            UNROLL for (int k = 0; k < M; ++k) {
                const real share = (f[i][k] - lowest(k)) / (highest(k) - lowest(k));
                sum += scaled[k] = share > 0 ? smaller(share, real(2)) : 0;
            }
            compared[i] = scaled, keys[i] = Tiered{rank[i], sum};
        });
        const auto margins = [&](int i) {
            return [others = &compared[0], all = &keys[0], own = compared[i], key = keys[i],
                    i](int j) {
                const Values other = others[j];
                const Tiered its = all[j];
                real square = 0;
                UNROLL for (int k = 0; k < M; ++k)
                    square += math::square(larger(other[k] - own[k], real(0)));
                const bool is_ahead =
                    (its.value < key.value) | ((its.value == key.value) & (j < i));
                // As an int, which keeps the order, a CPU can vectorise the minimum.
                return (its.tier == key.tier) & is_ahead ? same_bits<int>(float(square)) : ENDLESS;
            };
        };
        const auto note = [&](int i, int least) {
            bool is_extreme = false;
            UNROLL for (int k = 0; k < M; ++k)
                is_extreme |= f[i][k] == lowest(k) && f[i][k] < highest(k);
            const real margin = math::sqrt(same_bits<float>(least));
            room[i] = is_extreme && M == 2 ? real(INFINITY) : margin;
        };
        join_rows(candidates(), [&](int i) { return rank[i] < UNSORTED ? candidates() : 0; },
                  ENDLESS, margins, [](int a, int b) { return smaller(a, b); }, note);
    }

    // Sorts the candidates by key(i), which is Tiered. Ties keep their order.
    template <class F> DEVICE void order_by(F key) {
        each(candidates(), [&](int i) { keys[i] = key(i); });
        sort(order, candidates(), [all = keys](int i) { return all[i]; });
    }

    // By Deb's rules: feasible candidates by front and then by value(i), and the rest by violation.
    template <class F> DEVICE void order_by_rank(F value) {
        order_by([&](int i) {
            const real beyond = rank[i] == INFEASIBLE ? violation[i] : 0;
            return Tiered{rank[i], rank[i] < UNSORTED ? real(value(i)) : beyond};
        });
    }

    DEVICE void order_by_room() { order_by_rank([&](int i) { return -room[i]; }); }

    // The first `count` in `order` become the parents, in that order. x stays as it is.
    DEVICE void keep(int count) {
        count = smaller(count, candidates());
        if (!holds(most_pop, count)) return;
        copy_rows(count, [&](int n) { return spare[n]; }, [&](int n) { return point(order[n]); });
        each(count, [&](int n) {
            const int i = order[n];
            listed[n] = f[i], keys[n] = Tiered{rank[i], room[i]}, compared[n][0] = violation[i];
        });
        copy_rows(count, [&](int n) { return pbest[n]; }, [&](int n) { return spare[n]; });
        each(count, [&](int n) {
            f[n] = listed[n], violation[n] = compared[n][0];
            rank[n] = keys[n].tier, room[n] = keys[n].value;
        });
        parents = count;
    }

    // A bounded archive: the parents become the first front, or its `limit` least crowded points.
    // While nothing is feasible, the least violating point stays.
    DEVICE void keep_archive(int limit) {
        const int size = sort_fronts(1);
        limit = smaller(limit, most_pop);
        if (size > limit) measure_crowding();
        order_by_rank([&](int i) { return size > limit ? -room[i] : 0; });
        keep(larger(1, smaller(size, limit)));
    }

    // After find_limits(): of the finite values in the ranked fronts, and in the first alone.
    DEVICE real lowest(int k) const { return cuda_sso::number_of(limits[k]); }
    DEVICE real highest(int k) const { return cuda_sso::number_of(~limits[M + k]); }
    DEVICE real highest_in_first(int k) const { return cuda_sso::number_of(~limits[2 * M + k]); }

    DEVICE void find_limits() {
        using namespace cuda_sso;
        each(3 * M, [&](int n) { limits[n] = ordered(INFINITY); });
        any_order(candidates(), [&](int i) {
            UNROLL for (int k = 0; k < M; ++k) {
                if (rank[i] >= UNSORTED || !(math::abs(f[i][k]) < real(INFINITY))) continue;
                const u64 word = ordered(f[i][k]);
                lower_to(&limits[k], word), lower_to(&limits[M + k], ~word);
                if (rank[i] == 0) lower_to(&limits[2 * M + k], ~word);
            }
        });
    }

    // As `each`, for a function that calls lower_to.
    template <class F> DEVICE void any_order(int count, F visit) {
        together([&] { NO_UNROLL for (int i = thread(); i < count; i += threads()) visit(i); });
    }

    // The engine's. It adds the points of x to the candidates.
    template <class F> DEVICE void take_values(F value) {
        if (generation == 0) parents = 0;
        each(pop, [&](int i) {
            Values own;
            bool has_all = true;
            UNROLL for (int k = 0; k < M; ++k) own[k] = value(i, k), has_all &= own[k] == own[k];
            const real broken = violation_of(score[i]);
            f[parents + i] = own;
            violation[parents + i] = broken == 0 && !has_all ? real(NAN) : broken;
        });
    }

  private:
    static constexpr int ENDLESS = 0x7f800000;  // the bits of infinity

    Vector<Values> compared = vector<Values>(2 * most_pop), listed = vector<Values>(2 * most_pop);
    Vector<Tiered> keys = vector<Tiered>(2 * most_pop);
    Vector<int> dominators = vector<int>(2 * most_pop);
    Vector<int> front_start = vector<int>(2 * most_pop), front_size = vector<int>(2 * most_pop);
    Vector<u64> limits = vector<u64>(3 * M);
    Matrix<real> spare = matrix<real>(most_pop, dim);

    template <int FIRST> static DEVICE bool is_no_worse(Values a, Values b) {
        bool found = true;
        UNROLL for (int k = FIRST; k < M; ++k) found &= a[k] <= b[k];
        return found;
    }

    // In lexicographic order, those that dominate a candidate are the earlier ones that are no
    // worse in any objective but the first.
    DEVICE void count_dominators() {
        sort(order, candidates(), [all = compared](int i) { return all[i]; });
        each(candidates(), [&](int place) {
            Values own = compared[order[place]];
            if (rank[order[place]] != UNSORTED) own[M - 1] = real(NAN);  // it dominates none
            listed[place] = own;
        });
        const auto earlier = [all = &listed[0]](int place) {
            return [all, own = all[place]](int j) { return is_no_worse<1>(all[j], own); };
        };
        join_rows(
            candidates(), [&](int place) { return rank[order[place]] == UNSORTED ? place : 0; }, 0,
            earlier, [](int a, int b) { return a + b; },
            [&](int place, int found) { dominators[order[place]] = found; });
    }

    // Each candidate counts those that dominate it, and takes off those of one front after another.
    // Of two equal points the earlier is ranked first, so that needs no indices.
    DEVICE int rank_by_counting(int wanted) {
        count_dominators();
        const int count = candidates();
        int ranked = 0;
        together([&] {
            NO_UNROLL for (int front = 0, size = 0; ranked < smaller(wanted, count); ++front) {
                const auto columns = [&](int i) { return rank[i] == UNSORTED ? size : 0; };
                const auto in_last_front = [&, all = &listed[ranked - size]](int i) {
                    return [all, own = f[i]](int j) { return is_no_worse<0>(all[j], own); };
                };
                const auto note = [&](int i, int found) {
                    if (rank[i] != UNSORTED || (dominators[i] -= found) > 0) return;
                    const int place = ranked + cuda_sso::next_place(&front_size[front]);
                    rank[i] = front, listed[place] = f[i], order[place] = i;
                };
                join_rows_now(
                    count, columns, 0, in_last_front, [](int a, int b) { return a + b; }, note);
                if (thread() == 0) front_start[front] = ranked;
                sync();
                ranked += size = front_size[front];
                if (size == 0) break;
            }
        });
        return ranked;
    }

    // One thread does far better with the efficient sort of Zhang, Tian, Cheng and Jin (2015). In
    // lexicographic order, a candidate joins the front unless an earlier member dominates it.
    DEVICE int rank_by_sweeping(int wanted) {
        const Vector<int> waiting(dominators);
        int left = compact(order, candidates(), [&](int i) { return rank[i] == UNSORTED; });
        sort(waiting, left, [&](int n) { return f[order[n]]; });
        each(left, [&](int n) { waiting[n] = order[waiting[n]]; });
        int ranked = 0;
        together([&] {
            for (int front = 0; left > 0 && ranked < wanted; ++front) {
                const int first = front_start[front] = ranked;
                for (int n = 0, count = left; n < count; ++n) {
                    const int i = waiting[n];
                    const int oldest = M == 2 ? larger(first, ranked - 1) : first;
                    if (any_is_no_worse(&listed[oldest], ranked - oldest, f[i]))
                        waiting[n - (ranked - first)] = i;
                    else rank[i] = front, listed[ranked] = f[i], order[ranked++] = i, --left;
                }
                front_size[front] = ranked - first;
            }
        });
        return ranked;
    }

    // In every objective but the first. The latest points are the likeliest.
    static DEVICE bool any_is_no_worse(const Values* points, int count, Values own) {
        for (int j = count - 1; j >= 0; --j)
            if (is_no_worse<1>(points[j], own)) return true;
        return false;
    }
};
