// Stands in for an objective of samples.
#include "summand.cuh"

DEVICE real sample(const real* x, int dim, int n, Args args) {
    return summand(x[n % dim] - args[0][n]);
}

DEVICE real finish(real sum, int dim) { return sum; }
