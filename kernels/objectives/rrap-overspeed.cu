// Reliability-redundancy allocation, to maximize: a gas turbine's overspeed protection.
#include "rrap.cuh"

constexpr bool MAXIMIZE = true, FLOAT64 = true;
constexpr int INEQUALITIES = 3;
constexpr bool INTEGER[] = {1, 1, 1, 1, 0, 0, 0, 0};
constexpr double LOWER[] = {1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5};
constexpr double UPPER[] = {10, 10, 10, 10, 0.999999, 0.999999, 0.999999, 0.999999};
constexpr double OPTIMUM = 0.9999546747;
constexpr double OPTIMUM_AT[] = {5, 5, 4, 6,
                                 0.9016147712, 0.8882228708, 0.9481413731,
                                 0.8499211499};

DEVICE real evaluate(const real* x, int dim) {
    return works(x, dim, 0) * works(x, dim, 1) * works(x, dim, 2) * works(x, dim, 3);
}

DEVICE void constraints(const real* x, int dim, real* g) {
    const Amounts stages[] = {
        {1, 1, 6}, {2, 2.3, 6}, {3, 0.3, 8}, {2, 2.3, 7}};
    excesses(x, stages, {250, 400, 500}, g);
}
