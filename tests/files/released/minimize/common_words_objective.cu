// A user's objective that defines common words of its own. It does not work with the rule that
// defines them too, because a header is pasted in only once.
#include "common_words.cuh"

constexpr double LOWER = -2, UPPER = 3;

DEVICE real term(real x, int i, int dim) { return math::square(clamp(x, -1, 2) - own_number()); }

DEVICE real finish(real sum, int dim) { return sum; }
