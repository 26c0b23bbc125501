// Random starts, kicks and crossover for vectors of bits, whole numbers or reals. One thread runs
// each of them.
#pragma once

#include "../space.cuh"

struct Encoding : Space {
    DEVICE int values() const { return int(upper - lower) + 1; }

    DEVICE Value any_value(Dice& dice) const {
        if constexpr (IS_WHOLE<Value>) return lower + dice.roll(values());
        else return smaller<Value>(lower + (upper - lower) * uniform(dice.word()), upper);
    }

    DEVICE void randomise(Dice& dice) const {
        for (int i = 0; i < n; ++i) x[i] = any_value(dice);
    }

    // One entry takes another value.
    DEVICE void kick(Dice& dice) const {
        Value& entry = x[dice.roll(n)];
        if constexpr (IS_WHOLE<Value>) {
            const Value other = lower + dice.roll(values() - 1);
            entry = smaller(other + (other >= entry), upper);
        } else {
            entry = any_value(dice);
        }
    }

    // Uniform crossover.
    DEVICE void cross(const Value* mate, bool* taken, Dice& dice) const {
        const u32 bits = dice.word();
        for (int i = 0; i < n; ++i)
            if (further_word(bits, i) & 1) x[i] = mate[i];
    }
};
