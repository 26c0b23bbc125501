// Powell, the paper's f8: (a + 10b)^2 + 5(c - d)^2 + (b - 2c)^4 + 10(a - d)^4 over groups of four.
// Variables after the last whole group do not count.
constexpr double LOWER = -4, UPPER = 5;
constexpr double OPTIMUM_AT = 0, OPTIMUM = 0;

DEVICE real term(real a, real b, real c, real d, int i, int dim) {
    using math::square;
    if (i & 3) return 0;
    return square(a + 10 * b) + 5 * square(c - d) + square(square(b - 2 * c)) +
           10 * square(square(a - d));
}

DEVICE real finish(real sum, int dim) { return sum; }
