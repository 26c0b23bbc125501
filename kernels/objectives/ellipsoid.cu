// Axis-parallel ellipsoid, the paper's f2: the sum of i x^2, with i counted from 1.
constexpr double LOWER = -5.12, UPPER = 5.12;
constexpr double OPTIMUM_AT = 0, OPTIMUM = 0;

DEVICE real term(real x, int i, int dim) { return real(i + 1) * (x * x); }

DEVICE real finish(real sum, int dim) { return sum; }
