// The squared error of x[0] exp(-x[1] t) + x[2], for times t in args[0] and values in args[1].
constexpr double LOWER = 0, UPPER = 5;
constexpr int DIM = 3;

DEVICE real sample(const real* x, int dim, int n, Args args) {
    return math::square(x[0] * math::exp(-x[1] * args[0][n]) + x[2] - args[1][n]);
}

DEVICE real finish(real sum, int dim) { return sum; }
