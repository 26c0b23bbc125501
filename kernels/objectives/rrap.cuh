// What the reliability-redundancy allocation problems share.
//
// A system has dim / 2 stages. The first half of x is each stage's number of parallel components,
// and the second half their reliability. The data are those of Tillman, Hwang and Kuo and of Hikita
// et al., as the RePyability project gives them.
#pragma once

// The chance that all components of stage i fail.
DEVICE real fails(const real* x, int dim, int i) {
    real chance = 1;
    for (int n = 0; n < x[i]; ++n) chance *= 1 - x[dim / 2 + i];
    return chance;
}

DEVICE real works(const real* x, int dim, int i) { return 1 - fails(x, dim, i); }

struct Amounts { double volume, cost, weight; };

// By how much the system passes each limit. A stage's cost is 10^5 times the usual alpha.
template <int STAGES>
DEVICE void excesses(const real* x, const Amounts (&stages)[STAGES], Amounts limit, real* g) {
    real volume = 0, cost = 0, weight = 0;
    UNROLL for (int i = 0; i < STAGES; ++i) {
        const real n = x[i], wiring = math::exp(n / 4), life = -1000 / math::log(x[STAGES + i]);
        volume += real(stages[i].volume) * n * n;
        cost += real(stages[i].cost * 1e-5) * life * math::sqrt(life) * (n + wiring);
        weight += real(stages[i].weight) * n * wiring;
    }
    g[0] = volume - real(limit.volume), g[1] = cost - real(limit.cost);
    g[2] = weight - real(limit.weight);
}
