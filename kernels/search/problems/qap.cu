// The quadratic assignment problem: the sum of A[i][j] B[x[i]][x[j]].
//
// A table holds the change of every swap (Taillard, 1991). After a move, a swap that shares no
// place with it is mended in O(1), and the 2n others are worked out again in O(n).
//
// sso/discrete/problems/qap.py takes out the diagonals, and gives the rest as LAYERS pairs of
// matrices, side by side. If A or B is symmetric, one pair will do: it, and the other plus its
// transpose. Otherwise there are two: A and B, and their transposes. So every sum runs along rows,
// which are padded with zeros to whole groups of 16 bytes.
#include "row_products.cuh"

struct Problem : Basics {
    const Data<Weight> flow = array<Weight>(0), distance = array<Weight>(1);
    const Data<Change> own_flow = array<Change>(2), own_distance = array<Change>(3);
    const int stride = flow.columns;

    Change* const table = notes<Change>(pairs_below<Index>(n));
    Weight* const placed = notes<Weight>(n * stride);  // the distances between the x[i]
    Change* const flow_gap = notes<Change>(LAYERS * n);
    Change* const distance_gap = notes<Change>(LAYERS * n);
    Cost* const row_cost = notes<Cost>(n);

    DEVICE Change worked_out(int i, int j) const {
        Change between = 0, apart = 0;
        UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
            between += flow(i, layer * n + j);
            apart += placed[i * stride + layer * n + j];
        }
        // The rows also hold the entries for i and j themselves, which this makes up for.
        const Change pair = (LAYERS == 1 ? 2 : 1) * between * apart;
        const Change own = (own_flow[i] - own_flow[j]) * (own_distance[x[j]] - own_distance[x[i]]);
        return pair + own + product_of_gaps(flow.values + i * stride, flow.values + j * stride,
                                            placed + j * stride, placed + i * stride, stride);
    }

    DEVICE void prepare(Team& team) const {
        each(team, n, [&](int i) {
            Weight* const row = placed + i * stride;
            Cost twice = 2 * Cost(own_flow[i]) * own_distance[x[i]];
            UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
                for (int j = 0; j < n; ++j) {
                    row[layer * n + j] = distance(x[i], layer * n + x[j]);
                    twice += Cost(flow(i, layer * n + j)) * row[layer * n + j];
                }
            }
            for (int j = LAYERS * n; j < stride; ++j) row[j] = 0;
            row_cost[i] = twice;
        });
        team.sync();
        each_move(team, moves, [&](Swap swap) { table[swap.index] = worked_out(swap.i, swap.j); });
    }

    DEVICE Cost cost() const {
        Cost twice = 0;
        for (int i = 0; i < n; ++i) twice += row_cost[i];
        return twice / 2;
    }

    DEVICE bool may_beat(Swap swap, Change bar) const { return ON_GPU || table[swap.index] < bar; }
    DEVICE Change change(Swap swap, Change bar) const { return table[swap.index]; }

    DEVICE void moved(Team& team, Swap made) const {
        const int r = made.i, s = made.j;
        each(team, n, [&](int k) {
            UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
                const int first = layer * n;
                Weight* const row = placed + k * stride + first;
                Weight* const row_r = placed + r * stride + first;
                Weight* const row_s = placed + s * stride + first;
                Change gap = 0;
                if (k != r && k != s) {
                    exchange(row_r[k], row_s[k]);
                    exchange(row[r], row[s]);
                    gap = Change(row_s[k]) - row_r[k];
                } else if (k == r) {
                    exchange(row_r[s], row_s[r]);
                }
                distance_gap[first + k] = gap;
                flow_gap[first + k] = Change(flow(r, first + k)) - flow(s, first + k);
            }
        });
        team.sync();
        each_move(team, moves, [&](Swap swap) {
            Change mended = table[swap.index];
            UNROLL for (int layer = 0; layer < LAYERS; ++layer) {
                const int i = layer * n + swap.i, j = layer * n + swap.j;
                mended += (flow_gap[i] - flow_gap[j]) * (distance_gap[i] - distance_gap[j]);
            }
            table[swap.index] = mended;
        });
        team.sync();
        each(team, 2 * n, [&](int item) {
            const int i = item < n ? r : s, j = item < n ? item : item - n;
            if (j == r || j == i) return;
            table[pairs_below<Index>(larger(i, j)) + smaller(i, j)] = worked_out(i, j);
        });
    }
};
