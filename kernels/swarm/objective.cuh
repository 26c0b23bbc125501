// Gives every objective of `term` and `finish` one shape, whatever its own signatures are.
#pragma once

#include "../common/totals.cuh"

#if !WHOLE_POINT

DEVICE Totals<1> as_totals(real sum) { return Totals<1>{sum}; }
template <int SUMS, int PRODUCTS> DEVICE auto as_totals(Totals<SUMS, PRODUCTS> totals) {
    return totals;
}

template <class> struct Signature;
template <class Result, class... Arguments> struct Signature<Result(Arguments...)> {
    using Term = decltype(as_totals(Result{}));
    static constexpr bool PLAIN_SUM = __is_class(Result) == false;
    static constexpr int VARIABLES = sizeof...(Arguments) - 2;
};

using TermSignature = Signature<decltype(objective::term)>;
using Term = TermSignature::Term;

// How many variables after its own a term reads.
constexpr int REACH = TermSignature::VARIABLES - 1;
static_assert(0 <= REACH && REACH <= 3, "term takes one to four variables, then i and dim");

template <class... Variables>
DEVICE Term call_term(const real* x, int i, int dim, Variables... taken) {
    if constexpr (sizeof...(taken) > REACH) return as_totals(objective::term(taken..., i, dim));
    else return call_term(x, i, dim, taken..., x[sizeof...(taken)]);
}

// Term i from x[0..REACH], or padding if that runs past the last variable.
DEVICE Term term_at(const real* x, int i, int dim, bool surely_inside = false) {
    Term term = call_term(x, i, dim);
    UNROLL for (int k = 0; k < Term::COUNT; ++k)
        term.value[k] = surely_inside || i + REACH < dim ? term.value[k] : Term::neutral(k);
    return term;
}

template <class T> DEVICE real finish_score(const T& totals, int dim) {
    if constexpr (TermSignature::PLAIN_SUM) return objective::finish(totals[0], dim);
    else return objective::finish(totals, dim);
}

#endif
