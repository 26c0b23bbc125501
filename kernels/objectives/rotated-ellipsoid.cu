// Rotated hyper-ellipsoid, the paper's f3: the sum of all leading sums of x^2.
// Variable i is in dim - i of those sums, so despite its name the function is separable.
constexpr double LOWER = -65.536, UPPER = 65.536;
constexpr double OPTIMUM_AT = 0, OPTIMUM = 0;

DEVICE real term(real x, int i, int dim) { return real(dim - i) * (x * x); }

DEVICE real finish(real sum, int dim) { return sum; }
