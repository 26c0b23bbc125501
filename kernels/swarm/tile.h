// How a CPU moves and scores a tile: a few adjacent particles that fit in the first-level cache.
//
// Each step is a flat loop without branches around the shared scalar functions, so the compiler
// vectorises it. A row is handled in spans of up to 1,024 variables; only a tile of one row has
// more than one span.
#pragma once

#include "../common/philox_batch.h"
#include "draws.cuh"
#include "objective.cuh"

#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety) unroll(disable)")
#else
#define INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

constexpr int TILE = 1024;
constexpr int PADDED_ROW = 4 * CHUNKS;  // a power of two
constexpr int SPAN = PADDED_ROW < TILE ? PADDED_ROW : TILE;
constexpr int TILE_ROWS = TILE / SPAN;
constexpr int VECTOR = 16;  // loops run in whole steps of this, which any vector width divides

struct Tile {
    int generation, run, first, rows;
};

// The words of one stream for `quads` quads of each row, row after row.
class TileDraws {
    alignas(64) u64 row_of[TILE / 4], quad_of[TILE / 4];

  public:
    const int quads;

    explicit TileDraws(const Swarm& swarm) : quads(smaller(swarm.stride, SPAN) / 4) {
        for (int j = 0, row = 0, quad = 0; j < TILE / 4; ++j) {
            row_of[j] = row;
            quad_of[j] = quad;
            if (++quad == quads) quad = 0, ++row;
        }
    }

    DEVICE void fill(const Swarm& swarm, const Tile& tile, u32 position, u32* words) const {
        const CounterDraws first(swarm, tile.generation, tile.run, tile.first);
        for (int j = 0; j < tile.rows * quads; j += VECTOR)
            philox_batch<VECTOR>(first.keys, position, first.generation, first.particle, first.run,
                                 quad_of + j, row_of + j, words + 4 * j);
    }
};

// Everything that the rule reads and writes for one particle.
template <bool START> struct RowMove {
    const Swarm& swarm;
    const Rule& rule;
    const Particle particle;
    real *x, *extra[Rule::ARRAYS + 1];
    const real *pbest, *gbest, *peer[Rule::PEERS + 1];

    DEVICE RowMove(const Swarm& swarm, const Rule& rule, int generation, int run, int index)
        : swarm(swarm), rule(rule),
          particle(describe_particle(swarm, generation, run, index,
                                     CounterDraws(swarm, generation, run, index))),
          x(x_row(swarm, run, index)), pbest(pbest_row(swarm, generation - 1, run, index)),
          gbest(gbest_row(swarm, run)) {
        UNROLL for (int k = 0; k < Rule::ARRAYS; ++k) extra[k] = extra_row(swarm, k, run, index);
        UNROLL for (int k = 0; k < Rule::PEERS; ++k)
            peer[k] = START ? nullptr : peer_row(swarm, rule, particle, run, k);
    }

    // Moves COUNT variables from `first` on. Stream k's words start at words[k * TILE].
    template <int COUNT> DEVICE void move(int first, const u32* words) const {
        const real lower = swarm.common_lower, upper = swarm.common_upper,
                   width = swarm.common_width;
        INDEPENDENT for (int j = 0; j < COUNT; ++j) {
            const int i = first + j;
            Variable v{i, START ? 0 : x[i], START ? 0 : pbest[i], START ? 0 : gbest[i]};
            v.lower = COMMON_BOUNDS ? lower : swarm.lower[i];
            v.upper = COMMON_BOUNDS ? upper : swarm.upper[i];
            v.width = COMMON_BOUNDS ? width : swarm.width[i];
            UNROLL for (int k = 0; k < Rule::VARIABLE_WORDS; ++k) v.word[k] = words[k * TILE + j];
            UNROLL for (int k = 0; k < Rule::PEERS; ++k) v.peer[k] = START ? 0 : peer[k][i];
            UNROLL for (int k = 0; k < Rule::ARRAYS; ++k) v.extra[k] = START ? 0 : extra[k][i];
            x[i] = next_value<START>(rule, particle, v,
                                     START ? words[Rule::VARIABLE_WORDS * TILE + j] : 0);
            UNROLL for (int k = 0; k < Rule::ARRAYS; ++k) extra[k][i] = v.extra[k];
        }
    }
};

template <bool START>
DEVICE void move_tile(const Swarm& swarm, const Rule& rule, const TileDraws& draws,
                      const Tile& tile) {
    alignas(64) u32 words[(Rule::VARIABLE_WORDS + 1) * TILE];
    for (int base = 0; base < swarm.stride; base += SPAN) {
        for (int k = 0; k < Rule::VARIABLE_WORDS; ++k)
            draws.fill(swarm, tile, variable_stream(k) + base / 4, words + k * TILE);
        if (START)
            draws.fill(swarm, tile, START_STREAM + base / 4, words + Rule::VARIABLE_WORDS * TILE);

        const int count = smaller(swarm.stride - base, SPAN);
        for (int row = 0; row < tile.rows; ++row) {
            const RowMove<START> mover(swarm, rule, tile.generation, tile.run, tile.first + row);
            const u32* row_words = words + row * 4 * draws.quads;
            int j = 0;
            for (; j + VECTOR <= count; j += VECTOR)
                mover.template move<VECTOR>(base + j, row_words + j);
            for (; j < count; j += 4) mover.template move<4>(base + j, row_words + j);
        }
    }
}

// Copies `count` variables from `base` on, less the shift.
DEVICE void copy_point(const Swarm& swarm, const real* x, int base, int count, real* point) {
    INDEPENDENT for (int j = 0; j < count; ++j)
        point[j] = SHIFTED ? x[base + j] - swarm.shift[base + j] : x[base + j];
}

#if WHOLE_POINT

DEVICE void score_tile(const Swarm& swarm, const Tile& tile, real* scores) {
    for (int row = 0; row < tile.rows; ++row) {
        real* point = point_row(swarm, tile.run, tile.first + row);
        if (SHIFTED)
            copy_point(swarm, x_row(swarm, tile.run, tile.first + row), 0, swarm.dim, point);
        scores[row] = objective::evaluate(point, swarm.dim, nullptr);
    }
}

#else

// totals[k][row] is part k of the tree over the span of terms from `base` on.
DEVICE void total_span(const Swarm& swarm, const Tile& tile, int base,
                       real (&totals)[Term::COUNT][TILE_ROWS]) {
    alignas(64) real points[TILE + VECTOR], terms[Term::COUNT][TILE];
    const int dim = swarm.dim, padded = (tile.rows * SPAN + VECTOR - 1) / VECTOR * VECTOR;
    memset(points, 0, (padded + VECTOR) * sizeof(real));
    for (int row = 0; row < tile.rows; ++row)
        copy_point(swarm, x_row(swarm, tile.run, tile.first + row), base,
                   smaller(swarm.stride - base, SPAN + 4), points + row * SPAN);

    for (int first = 0; first < padded; first += VECTOR) {
        if (base + first % SPAN >= dim) {
            UNROLL for (int k = 0; k < Term::COUNT; ++k)
                for (int j = 0; j < VECTOR; ++j) terms[k][first + j] = Term::neutral(k);
            continue;
        }
        INDEPENDENT for (int j = 0; j < VECTOR; ++j) {
            const Term term = term_at(points + first + j, base + ((first + j) & (SPAN - 1)), dim);
            UNROLL for (int k = 0; k < Term::COUNT; ++k) terms[k][first + j] = term[k];
        }
    }
    UNROLL for (int k = 0; k < Term::COUNT; ++k)
        join_rows<Term, SPAN, TILE>(k, terms[k], tile.rows, totals[k]);
}

DEVICE void score_tile(const Swarm& swarm, const Tile& tile, real* scores) {
    real totals[Term::COUNT][TILE_ROWS];
    const auto total_of = [&](int row) {
        Term total;
        UNROLL for (int k = 0; k < Term::COUNT; ++k) total.value[k] = totals[k][row];
        return total;
    };
    if constexpr (PADDED_ROW == SPAN) {
        total_span(swarm, tile, 0, totals);
        for (int row = 0; row < tile.rows; ++row)
            scores[row] = finish_score(total_of(row), swarm.dim);
    } else {
        RunningTree<Term, ceil_log2(PADDED_ROW / SPAN)> tree;
        int spans = 0;
        for (int base = 0; base < swarm.stride; base += SPAN) {
            total_span(swarm, tile, base, totals);
            tree.add(spans++, total_of(0));
        }
        scores[0] = finish_score(tree.total(spans), swarm.dim);
    }
}

#endif
