// The Weierstrass function of `minimize`, in float64, with its optimum at a given point.
//
// It is a sum over the variables, so the notes keep each term and a step changes one.
#include "../../common/math.cuh"

namespace objective {
#include "../../objectives/weierstrass.cu"
}

struct Problem : Basics {
    const Data<double> optimum = array<double>(0);
    double* const terms = notes<double>(n);

    DEVICE double term(int i, double value) const {
        return objective::term(value - optimum[i], i, n);
    }

    DEVICE void prepare(Team& team) const {
        each(team, n, [&](int i) { terms[i] = term(i, x[i]); });
    }

    DEVICE void moved(Team& team, Step made) const {
        if (team.rank() == 0) terms[made.i] = term(made.i, made.value);
    }

    DEVICE Cost cost() const {
        double sum = 0;
        for (int i = 0; i < n; ++i) sum += terms[i];
        return objective::finish(sum, n);
    }

    DEVICE Change change(Step step, Change bar) const {
        return term(step.i, step.value) - terms[step.i];
    }
};
