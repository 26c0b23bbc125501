// Reliability-redundancy allocation, to maximize: a bridge of five stages.
#include "rrap.cuh"

constexpr bool MAXIMIZE = true, FLOAT64 = true;
constexpr int INEQUALITIES = 3;
constexpr bool INTEGER[] = {1, 1, 1, 1, 1, 0, 0, 0, 0, 0};
constexpr double LOWER[] = {1, 1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5, 0.5};
constexpr double UPPER[] = {10, 10, 10, 10, 10, 0.999999, 0.999999, 0.999999, 0.999999, 0.999999};
constexpr double OPTIMUM = 0.9998896375;
constexpr double OPTIMUM_AT[] = {3, 3, 2, 4, 1,
                                 0.8280864204, 0.8578047980, 0.9142406878,
                                 0.6481462323, 0.7041619943};

DEVICE real evaluate(const real* x, int dim) {
    const auto q = [=](int i) { return fails(x, dim, i); };
    const auto r = [=](int i) { return works(x, dim, i); };
    return r(4) * (1 - q(0) * q(2)) * (1 - q(1) * q(3)) +
           q(4) * (1 - (1 - r(0) * r(1)) * (1 - r(2) * r(3)));
}

DEVICE void constraints(const real* x, int dim, real* g) {
    const Amounts stages[] = {
        {1, 2.33, 7}, {2, 1.45, 8}, {3, 0.541, 8}, {4, 8.05, 6}, {2, 1.95, 9}};
    excesses(x, stages, {110, 175, 200}, g);
}
