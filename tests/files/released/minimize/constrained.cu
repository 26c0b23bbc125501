// A user's objective of the whole point, with both kinds of constraint.
constexpr double LOWER = -2, UPPER[] = {2, 3, 4, 5, 6};
constexpr int INEQUALITIES = 2, EQUALITIES = 1;

DEVICE real evaluate(const real* x, int dim) { return x[0] * x[1] + x[2] * x[2] - x[3] + x[4]; }

DEVICE void constraints(const real* x, int dim, real* g) {
    g[0] = x[0] * x[0] + x[1] * x[1] - 4;
    g[1] = x[3] - x[4] - 1;
    g[2] = x[2] - x[0];
}
