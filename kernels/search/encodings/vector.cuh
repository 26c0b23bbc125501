// Random starts, kicks and crossover for vectors of bits, whole numbers or reals. One thread runs
// each of them.
#pragma once

#include "../space.cuh"

namespace cuda_sso {

struct Encoding : Space {
    DEVICE int values() const { return int(upper - lower) + 1; }

    DEVICE Value any_value(Rng& rng) const {
        if constexpr (IS_WHOLE<Value>) return lower + rng.uniform_int(values());
        else return smaller<Value>(lower + (upper - lower) * uniform(rng.word()), upper);
    }

    DEVICE void randomise(Rng& rng) const {
        for (int i = 0; i < n; ++i) x[i] = any_value(rng);
    }

    // One entry takes another value.
    DEVICE void kick(Rng& rng) const {
        Value& entry = x[rng.uniform_int(n)];
        if constexpr (IS_WHOLE<Value>) {
            const Value other = lower + rng.uniform_int(values() - 1);
            entry = smaller(other + (other >= entry), upper);
        } else {
            entry = any_value(rng);
        }
    }

    // Uniform crossover.
    DEVICE void cross(const Value* mate, bool* taken, Rng& rng) const {
        const u32 bits = rng.word();
        for (int i = 0; i < n; ++i)
            if (further_word(bits, i) & 1) x[i] = mate[i];
    }
};

}  // namespace cuda_sso
