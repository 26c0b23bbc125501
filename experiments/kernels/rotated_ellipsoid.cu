// An ellipsoid in any orientation: the squared length of args[0] times x.
constexpr double LOWER = -5, UPPER = 5;
constexpr double OPTIMUM_AT = 0, OPTIMUM = 0;

DEVICE real sample(const real* x, int dim, int n, Args args) {
    real along_axis = 0;
    for (int i = 0; i < dim; ++i) along_axis = math::fma(args[0](n, i), x[i], along_axis);
    return along_axis * along_axis;
}

DEVICE real finish(real sum, int dim) { return sum; }
