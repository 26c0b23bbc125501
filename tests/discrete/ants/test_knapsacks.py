"""A knapsack's data, its bound, and the instances that break other solvers."""

import csv
import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog

import sso
from tests.support.backends import quick_cpu
from tests.support.colonies import assert_sound, best_profit, random_knapsack
from tests.support.problems import PUBLIC_DATA

SEARCHES = ["tabu", "1-opt+2-opt"]


def solve(problem, backend=None, search="tabu", **settings):
    algorithm = sso.ACO(16, local_search=search, steps=6 if search == "tabu" else None)
    settings = {"generations": 8, "seed": 1, "backend": backend or quick_cpu(), **settings}
    return sso.solve(problem, algorithm, **settings)


def test_the_result_is_a_profit_with_the_bound_of_the_relaxation(quick_backend):
    problem = random_knapsack(40, 5)
    result = solve(problem, quick_backend, runs=3)
    assert_sound(problem, result)
    relaxed = linprog(-problem.profits, problem.weights, problem.capacities, bounds=(0, 1))
    assert result.bound == problem.bound == pytest.approx(-relaxed.fun, rel=1e-9)
    assert (result.maximize, type(result.fun)) == (True, int)
    assert result.fun == problem.cost(result.x) == result.run_fun.max() == result.summary()["best"]
    assert (np.diff(result.history) >= 0).all()
    assert result.history[:, -1].tolist() == result.run_fun.tolist()
    assert "LP bound" in repr(result)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("profits", "weights", "capacities", "x"),
    [
        ([10**9, 3, 4], [[1, 1, 1], [8, 2, 2]], [9, 7], [0, 1, 1]),  # one fits nowhere
        ([5, 6], [9, 9], 8, [0, 0]),  # all do
        ([5, 6, 7], [[0, 1, 0], [0, 0, 1]], [0, 0], [1, 0, 0]),  # zero capacities
        ([5, 6, 7], [[0, 1, 0], [1, 1, 2]], [0, 2], [0, 0, 1]),
        ([5, 6], [1, 1], 2**62, [1, 1]),  # everything fits
        ([-5, 0, 7], [1, 0, 1], 9, [0, 0, 1]),
        ([4], [3], 3, [1]),
        ([2**60, 2**60 + 1, 1], [2**59, 2**59, 1], 2**59, [0, 1, 0]),
        ([2, 2, 3], [0.1, 0.2, 0.25], 0.3, [1, 1, 0]),  # 0.1 + 0.2 > 0.3 in floats
        ([2, 2, 3], np.float32([0.1, 0.2, 0.25]), np.float32(0.3), [1, 1, 0]),
        ([2, 2, 3], [0.1, 0.7, 0.75], 0.7999999999999999, [0, 0, 1]),  # the sum in floats
        ([2, 2, 3], [1e-300, 2e-300, 2.5e-300], 3e-300, [1, 1, 0]),
        ([2, 3, 1], [1e-30, 1 / 3, 1e30], 1 / 3, [0, 1, 0]),
        ([1e-200, 3e200, 2e200], [1, 2, 2], 2, [0, 1, 0]),
    ],
)
def test_awkward_knapsacks(quick_backend, search, profits, weights, capacities, x):
    problem = sso.Knapsack(profits, weights, capacities)
    result = solve(problem, quick_backend, search)
    assert (result.x.tolist(), result.success) == (x, True)
    assert result.fun == problem.cost(x) <= result.bound * (1 + 1e-12)


@pytest.mark.parametrize("search", SEARCHES)
def test_random_decimals_agree_with_their_whole_numbers(search):
    for seed in range(8):
        draw = np.random.default_rng(seed)
        weights, packed = draw.integers(0, 30, (3, 8)), draw.random(8) < 0.5
        whole = sso.Knapsack(draw.integers(1, 999, 8), weights, weights @ packed)  # a tight fit
        decimal = sso.Knapsack(whole.profits / 100, weights / 10, whole.capacities / 10)
        result = solve(decimal, search=search, target=best_profit(whole) / 100, generations=99)
        assert whole.cost(result.x) == best_profit(whole)
        assert (result.fun, result.stopped_by) == (best_profit(whole) / 100, "target")
        for x in itertools.product((0, 1), repeat=8):
            assert decimal.feasible(x) == (weights @ x <= whole.capacities).all()


def test_a_packing_that_meets_the_bound_ends_the_run():
    result = solve(sso.Knapsack([3, 3, 3, 1], [2, 2, 2, 2], 4))
    assert (result.fun, result.bound, result.stopped_by, result.nit) == (6, 6, "optimum", 0)


def test_a_packing_that_does_not_fit():
    problem = sso.Knapsack([1.5, 2], [[1, 1], [0.25, 0.5]], [2, 0.7])
    assert (problem.cost([1, 1]), problem.profit([1, 1])) == (-math.inf, 3.5)
    with pytest.raises(ValueError, match=r"weigh 0\.75 in constraint 1, whose capacity is 0\.7\."):
        solve(problem, x0=[1, 1])


@pytest.mark.parametrize(
    ("profits", "weights", "capacities", "cause"),
    [
        ([1, 2], [[1, 2, 3]], [4], r"shape \(1, 2\) and not \(1, 3\)"),
        ([1, 2], [[1, 2], [3, 4]], 4, "a row for each capacity"),
        ([], [], 4, "profits must be a row"),
        ([[1, 2]], [1, 2], 4, "profits must be a row"),
        ([1, 2], [1, -2], 4, r"weights\[0, 1\] is -2"),
        ([1, 2], [1, 2], -0.5, r"capacities\[0\] is -0.5"),
        ([1, math.nan], [1, 2], 4, r"profits\[1\] is nan"),
        ([1, 2], [1, 2], math.inf, "capacities.* not finite"),
        ([2**62, 1], [1, 2], 4, "scale them down"),
        (np.ones(40_001), np.ones(40_001), 4, "at most 40,000 items"),
        (np.ones(9), np.broadcast_to(1, (10**6, 10**6)), 4, "at most 2,000,000 weights"),
    ],
)
def test_bad_data(profits, weights, capacities, cause):
    with pytest.raises(sso.SettingError, match=cause):
        sso.Knapsack(profits, weights, capacities)


@pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="OR-Library is not beside the clone")
@pytest.mark.parametrize(("file", "count"), [("mknap1.txt", 7), ("mknap2.txt", 48)])
def test_the_public_optima_are_reached(backend, file, count):
    folder = PUBLIC_DATA / "mknap"
    rows = csv.DictReader((folder / "best_known.csv").read_text().splitlines())
    optima = {row["name"]: float(row["value"]) for row in rows}
    for index in range(count):
        problem = sso.load(folder / file, index)
        best = optima[problem.name]
        result = sso.solve(problem, target=best, generations=200, seed=1, backend=backend)
        assert result.fun == best == problem.best_known, problem
        assert (problem.weights @ result.x <= problem.capacities).all()
