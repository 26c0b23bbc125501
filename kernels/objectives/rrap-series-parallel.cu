// Reliability-redundancy allocation, to maximize: five stages on two paths.
#include "rrap.cuh"

constexpr bool MAXIMIZE = true, FLOAT64 = true;
constexpr int INEQUALITIES = 3;
constexpr bool INTEGER[] = {1, 1, 1, 1, 1, 0, 0, 0, 0, 0};
constexpr double LOWER[] = {1, 1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5, 0.5};
constexpr double UPPER[] = {10, 10, 10, 10, 10, 0.999999, 0.999999, 0.999999, 0.999999, 0.999999};
constexpr double OPTIMUM = 0.9999766491;
constexpr double OPTIMUM_AT[] = {2, 2, 2, 2, 4,
                                 0.8196592807, 0.8449807585, 0.8955064635,
                                 0.8955064600, 0.8684477385};

DEVICE real evaluate(const real* x, int dim) {
    const real upper_path = works(x, dim, 0) * works(x, dim, 1);
    const real lower_path = (1 - fails(x, dim, 2) * fails(x, dim, 3)) * works(x, dim, 4);
    return 1 - (1 - upper_path) * (1 - lower_path);
}

DEVICE void constraints(const real* x, int dim, real* g) {
    const Amounts stages[] = {
        {2, 2.5, 3.5}, {4, 1.45, 4}, {5, 0.541, 4}, {8, 0.541, 3.5}, {4, 2.1, 4.5}};
    excesses(x, stages, {180, 175, 100}, g);
}
