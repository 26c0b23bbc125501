// Gives every objective one shape, whatever its own signatures are.
//
// The template says which kind it is: OF_TERMS, OF_SAMPLES or WHOLE_POINT.
#pragma once

#include "../common/totals.cuh"
#include "swarm.cuh"

// A variable as the objective sees it: whole if it is an integer, and less the shift.
DEVICE real as_seen(real x, real integer, real shift) {
    if (INTEGERS) x = integer != 0 ? math::nearest_whole(x) + 0 : x;  // adding 0 turns -0 into 0
    return SHIFTED ? x - shift : x;
}

DEVICE real variable_as_seen(const Swarm& swarm, const real* x, int i) {
    return as_seen(x[i], INTEGERS ? swarm.integer[i] : 0, SHIFTED ? swarm.shift[i] : 0);
}

// Gives Python variable i of the nth particle of all runs.
DEVICE void show_variable(const Swarm& swarm, u32 n, int i) {
    const real x = nth_row(swarm, swarm.x, n)[i];
    swarm.points[size_t(n) * swarm.dim + i] = as_seen(x, INTEGERS ? swarm.integer[i] : 0, 0);
}

// Engines always minimize.
DEVICE Score score_of(real value, real violation) {
    return make_score(MAXIMIZING ? -value : value, violation);
}

template <class T> constexpr bool IS_ARGS = false;
template <> constexpr bool IS_ARGS<Args> = true;
template <> constexpr bool IS_ARGS<const Args&> = true;
template <> constexpr bool IS_ARGS<const real*> = true;

template <class> struct Signature;
template <class Returned, class... Arguments> struct Signature<Returned(Arguments...)> {
    using Result = Returned;
    static constexpr int COUNT = sizeof...(Arguments);
    static constexpr bool TAKES_ARGS = (IS_ARGS<Arguments> || ...);
};

// Defines call_<name>(args, arguments...), which adds `args` if the user's function takes it.
#define WITH_OPTIONAL_ARGS(name)                                                           \
    template <class... Given> DEVICE auto call_##name(const Args& args, Given... given) {  \
        if constexpr (Signature<decltype(objective::name)>::COUNT > sizeof...(given))      \
            return objective::name(given..., args);                                        \
        else return objective::name(given...);                                             \
    }

#if WHOLE_POINT

WITH_OPTIONAL_ARGS(evaluate)

#else

DEVICE Totals<1> as_totals(real sum) { return Totals<1>{sum}; }
template <int SUMS, int PRODUCTS> DEVICE auto as_totals(Totals<SUMS, PRODUCTS> totals) {
    return totals;
}

#if OF_SAMPLES
using TermSignature = Signature<decltype(objective::sample)>;
#else
using TermSignature = Signature<decltype(objective::term)>;
#endif
using Term = decltype(as_totals(TermSignature::Result{}));

WITH_OPTIONAL_ARGS(finish)

template <class T> DEVICE real finish_value(const Swarm& swarm, const T& totals) {
    if constexpr (__is_class(TermSignature::Result))
        return call_finish(swarm.args, totals, dim_of(swarm));
    else return call_finish(swarm.args, totals[0], dim_of(swarm));
}

#endif

#if OF_TERMS

// How many variables after its own a term reads.
constexpr int REACH = TermSignature::COUNT - TermSignature::TAKES_ARGS - 3;
static_assert(0 <= REACH && REACH <= 3, "term takes one to four variables, then i and dim");

WITH_OPTIONAL_ARGS(term)

template <class... Variables>
DEVICE Term spread_term(const real* x, int i, int dim, const Args& args, Variables... taken) {
    if constexpr (sizeof...(taken) > REACH) return as_totals(call_term(args, taken..., i, dim));
    else return spread_term(x, i, dim, args, taken..., x[sizeof...(taken)]);
}

// Term i from x[0..REACH], or padding if that runs past the last variable.
DEVICE Term term_at(const real* x, int i, int dim, const Args& args, bool surely_inside = false) {
    const bool inside = surely_inside || i + REACH < dim;
    // Padding is computed too, so it must not read past the end of an array.
    Term term = spread_term(x, TermSignature::TAKES_ARGS && !inside ? 0 : i, dim, args);
    UNROLL for (int k = 0; k < Term::COUNT; ++k)
        term.value[k] = inside ? term.value[k] : Term::neutral(k);
    return term;
}

#elif OF_SAMPLES

// Samples n, n + STRANDS, ... are added in turn, and then the strands are added as terms are.
constexpr int STRANDS = 1024;

DEVICE int sample_count(const Swarm& swarm) { return swarm.args[0].rows; }

DEVICE Term sample_at(const Swarm& swarm, const real* x, int n) {
    return as_totals(objective::sample(x, dim_of(swarm), n, swarm.args));
}

#endif
