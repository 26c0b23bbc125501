// A point's score, and how two compare. atomic_barrier.cuh repeats the order of plain floats.
//
// Without constraints a score is the objective's value. With them it also has a violation, which is
// 0 for a feasible point, and Deb's feasibility rules decide: the lower violation wins, and only
// between two feasible points does the value count.
#pragma once

#include "portable.cuh"

// Lower is better, and anything is better than NaN.
DEVICE bool better(real a, real b) { return !(a >= b) && a == a; }

#if CONSTRAINED

struct Score { real value, violation; };

DEVICE Score make_score(real value, real violation) { return Score{value, violation}; }
DEVICE real value_of(Score score) { return score.value; }
DEVICE real violation_of(Score score) { return score.violation; }
DEVICE bool feasible(Score score) { return score.violation == 0; }

DEVICE bool better(Score a, Score b) {
    return feasible(a) && feasible(b) ? better(a.value, b.value) : better(a.violation, b.violation);
}

// Applies a function of one number, such as a shuffle, to each part.
template <class Apply> DEVICE Score each_part(Score score, Apply apply) {
    return Score{apply(score.value), apply(score.violation)};
}

#else

using Score = real;

DEVICE Score make_score(real value, real violation) { return value; }
DEVICE real value_of(Score score) { return score; }
DEVICE real violation_of(Score score) { return 0; }
DEVICE bool feasible(Score score) { return true; }

template <class Apply> DEVICE Score each_part(Score score, Apply apply) { return apply(score); }

#endif
