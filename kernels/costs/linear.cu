// The advisor's linear class: the sum of squares, as in Zgeras, Brehm and Akselrod.
//
// It is centred on 1. Around 0, a converged swarm's squares are subnormal, which slows some CPUs.
constexpr double LOWER = -5, UPPER = 5;

DEVICE real term(real x, int i, int dim) { return (x - 1) * (x - 1); }

DEVICE real finish(real sum, int dim) { return sum; }
