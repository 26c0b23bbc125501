#include "centre.cuh"
constexpr double LOWER = -5, UPPER = 5;

DEVICE real term(real x, int i, int dim) { return math::abs(x - CENTRE); }

DEVICE real finish(real sum, int dim) { return sum; }
