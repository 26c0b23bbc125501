// Stands in for an objective of terms.
#include "summand.cuh"

DEVICE real term(real x, real next, int i, int dim) { return summand(x) + x * next / 4; }

DEVICE real finish(real sum, int dim) { return sum; }
