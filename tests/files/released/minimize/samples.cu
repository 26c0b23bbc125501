// A user's objective of samples: the squared error of a damped wave.
constexpr double LOWER = 0, UPPER = 3;
constexpr int DIM = 3;

DEVICE real sample(const real* x, int dim, int n, Args args) {
    const real t = args[0](n, 0);
    return math::square(x[0] * math::exp(-x[1] * t) * math::sin(x[2] * t) - args[0](n, 1));
}

DEVICE real finish(real sum, int dim, Args args) { return sum / args[0].rows; }
