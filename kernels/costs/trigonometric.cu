// The advisor's trigonometric class: the sum of cos(x)^2, as in Zgeras, Brehm and Akselrod.
constexpr double LOWER = -5, UPPER = 5;

DEVICE real term(real x, int i, int dim) {
    const real cosine = math::cos(x);
    return cosine * cosine;
}

DEVICE real finish(real sum, int dim) { return sum; }
