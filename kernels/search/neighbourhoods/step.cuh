// One entry of a real vector takes a random step, within the bounds. Each entry has SAMPLES steps,
// which are drawn anew for each move that is made.
#pragma once

#include "one_entry.cuh"

namespace cuda_sso {

using Step = OneEntry::Move;

struct Neighbourhood : OneEntry {
    static constexpr bool IS_SAMPLED = true;
    static constexpr int SCALES = 40;  // each half the last, so no step size needs tuning

    DEVICE Index size() const { return Index(n) * SAMPLES; }

    DEVICE Move at(Index index) const {
        const int i = int(index / SAMPLES);
        const u32 bits = further_word(word, int(index));
        const double scale = same_bits<double>(u64(1023 - below(bits, SCALES)) << 52);
        const Value step = (upper - lower) * scale * (2 * uniform(further_word(bits, 1)) - 1);
        return {index, i, larger(lower, smaller(x[i] + step, upper))};
    }

    DEVICE int stretch(Move move) const { return SAMPLES - int(move.index % SAMPLES); }
    DEVICE Move along(Move move, int k) const { return at(move.index + k); }
};

}  // namespace cuda_sso
