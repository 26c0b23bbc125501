// Reliability-redundancy allocation, to maximize: five stages in series.
#include "rrap.cuh"

constexpr bool MAXIMIZE = true, FLOAT64 = true;
constexpr int INEQUALITIES = 3;
constexpr bool INTEGER[] = {1, 1, 1, 1, 1, 0, 0, 0, 0, 0};
constexpr double LOWER[] = {1, 1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5, 0.5};
constexpr double UPPER[] = {10, 10, 10, 10, 10, 0.999999, 0.999999, 0.999999, 0.999999, 0.999999};
constexpr double OPTIMUM = 0.9316823878;
constexpr double OPTIMUM_AT[] = {3, 2, 2, 3, 3,
                                 0.7793988780, 0.8718370140, 0.9028853597,
                                 0.7114025164, 0.7877994857};

DEVICE real evaluate(const real* x, int dim) {
    return works(x, dim, 0) * works(x, dim, 1) * works(x, dim, 2) * works(x, dim, 3) *
           works(x, dim, 4);
}

DEVICE void constraints(const real* x, int dim, real* g) {
    const Amounts stages[] = {
        {1, 2.33, 7}, {2, 1.45, 8}, {3, 0.541, 8}, {4, 8.05, 6}, {2, 1.95, 9}};
    excesses(x, stages, {110, 175, 200}, g);
}
