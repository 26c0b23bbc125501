// An objective for tests that uses everything at once: terms that read an array, an integer, both
// kinds of constraint, and a maximum.
constexpr bool MAXIMIZE = true;
constexpr int INEQUALITIES = 2, EQUALITIES = 1;
constexpr double LOWER = -4, UPPER[] = {4, 5, 6, 7, 8};
constexpr bool INTEGER[] = {false, false, true, false, true};

DEVICE real term(real x, int i, int dim, Args args) { return math::square(x - args[0][i]); }

DEVICE real finish(real sum, int dim, Args args) { return args[1][0] - sum; }

DEVICE void constraints(const real* x, int dim, real* g, Args args) {
    g[0] = 2 - x[0];
    g[1] = x[4] - args[1][0];
    g[2] = x[1] + x[3] - 1;
}
