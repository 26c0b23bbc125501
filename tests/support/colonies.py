"""Small instances for ants, and their searches by brute force."""

import functools
import itertools

import numpy as np

import sso
from sso.discrete.ants.settings import EXCHANGES
from tests.support.common import assert_same_bits
from tests.support.problems import COURSE, example


def random_knapsack(n, m, seed=0):
    draw = np.random.default_rng(seed)
    weights = draw.integers(0, 100, (m, n))
    profits = weights.sum(axis=0) // m + draw.integers(1, 50, n)
    return sso.Knapsack(profits, weights, weights.sum(axis=1) // 2)


def clustered_tsp(n, metric="EUC_2D", seed=0):
    draw = np.random.default_rng(seed)
    centres = draw.uniform(-60, 60, (6, 2))
    points = centres[draw.integers(0, 6, n)] + draw.normal(size=(n, 2))
    return sso.TSP(points * (100 if metric == "EUC_2D" else 1), metric=metric)


def _heavy(problem):
    return sso.Knapsack(problem.profits, problem.weights << 40, problem.capacities << 40)


# Each search, with a problem and a form.
JOBS = {
    "tabu": (random_knapsack(50, 6), sso.ACO(3, steps=4, squad=2, restart=2), None),
    "tabu in 64 bits": (_heavy(random_knapsack(90, 35)), sso.ACO(2, steps=3), None),
    "exchanges": (
        random_knapsack(70, 3),
        sso.ACO(3, local_search=list(EXCHANGES), candidates=7, deposit="gather"),
        "warp",
    ),
    "sweeps of exchanges": (random_knapsack(30, 34), sso.ACO(3, configuration="C7"), "card"),
    "asymmetric": (example("atsp"), sso.ACO(3, squad=1, roulette="prefix-sum", restart=2), None),
    "or-opt": (clustered_tsp(201, "EUCLIDEAN"), sso.ACO(1, deposit="gather"), None),
    "2-opt": (example("tsp on the globe"), sso.ACO(1, local_search="2-opt", beta=8), None),
}


def assert_same_colonies(actual, expected, context=""):
    assert_same_bits(actual, expected, (*COURSE, "run_scans"), context)


def assert_sound(problem, result):
    """With nothing but NumPy, for whole data."""
    for x, fun in zip(result.run_x, result.run_fun, strict=True):
        if isinstance(problem, sso.Knapsack):
            assert set(x) <= {0, 1}
            assert (problem.weights @ x <= problem.capacities).all()
            assert problem.profits @ x == fun <= result.bound * (1 + 1e-12)
        else:
            assert sorted(x) == list(range(problem.n))
            assert problem.distance(x, np.roll(x, -1)).sum() == fun


@functools.cache
def best_profit(problem):
    packings = np.arange(2**problem.n)[:, None] >> np.arange(problem.n) & 1
    fitting = packings[(packings @ problem.weights.T <= problem.capacities).all(axis=1)]
    return (fitting @ problem.profits).max()


def reference_exchanges(problem, order, x, names, candidates=None):
    """The local optimum, its scans, and how many survivors no longer fitted when their turn came.

    `order` has the items as the kernel sorts them, which decides the filling, and ties.
    """
    x, scans, refused = x.copy(), 0, 0

    def moved(out, into):
        y = x.copy()
        y[list(out)], y[list(into)] = 0, 1
        return y

    def fits(y):
        return (problem.weights @ y <= problem.capacities).all()

    def groups(items, size):
        places = itertools.combinations(range(len(items[:candidates])), size)
        return [[items[k] for k in each] for each in sorted(places, key=lambda each: each[::-1])]

    def fill():
        for item in order:
            x[item] |= fits(moved([], [item]))

    fill()
    sequence, barren = itertools.cycle(names), 0
    name = next(sequence)
    while barren < len(names):
        outs = groups([item for item in order[::-1] if x[item]], EXCHANGES[name][0])
        ins = groups([item for item in order if not x[item]], EXCHANGES[name][1])
        gains = [
            (gain, out, into)
            for out, into in itertools.product(outs, ins)
            if (gain := problem.profits[into].sum() - problem.profits[out].sum()) > 0
            and fits(moved(out, into))
        ]
        touched, scans = set(), scans + 1
        for _, out, into in sorted(gains, key=lambda each: -each[0]):
            if touched.isdisjoint(out + into):
                refused += not fits(y := moved(out, into))
                x = y if fits(y) else x
            touched.update(out + into)
        fill()
        name, barren = (name, 0) if gains else (next(sequence), barren + 1)
    return x, scans, refused
