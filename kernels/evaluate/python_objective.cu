// Stands in for an objective that is written in Python. The hosted form never launches it.
DEVICE real term(real x, int i, int dim) { return NAN; }

DEVICE real finish(real sum, int dim) { return sum; }
