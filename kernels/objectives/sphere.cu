// Sphere, the paper's f1: the sum of x^2.
constexpr double LOWER = -5.12, UPPER = 5.12;
constexpr double OPTIMUM_AT = 0, OPTIMUM = 0;

DEVICE real term(real x, int i, int dim) { return x * x; }

DEVICE real finish(real sum, int dim) { return sum; }
