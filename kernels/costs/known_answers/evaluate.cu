// Stands in for an objective of the whole point.
#include "summand.cuh"

DEVICE real evaluate(const real* x, int dim) {
    real sum = 0;
    for (int i = 0; i < dim; ++i) sum += summand(x[i]);
    return sum;
}
