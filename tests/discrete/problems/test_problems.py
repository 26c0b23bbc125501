"""Costs, and what problems and `solve` refuse."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import sso
from tests.support.backends import quick_cpu
from tests.support.problems import NEAREST, example

SQUARE = [[0, 0], [3, 0], [3, 4], [0, 4]]


def test_costs_by_hand():
    assert sso.QAP([[1, 2], [3, 4]], [[5, 6], [7, 8]]).cost([1, 0]) == 8 + 14 + 18 + 20
    assert sso.TSP(SQUARE).cost([0, 2, 1, 3]) == 18.0
    assert sso.TSP(distances=[[np.inf, 1], [5, np.inf]]).cost([1, 0]) == 6
    assert sso.Golomb(4).cost([0, 1, 2, 3]) == 3 * 10**6
    assert sso.Golomb([2, 3, 6, 8]).cost([5, 6, 9, 11]) == 6
    perceptron = sso.Perceptron([[1, 1, 1], [1, -1, 1]], [0, 1, 0, 1])
    assert perceptron.cost([1, 1, 1]) == 0
    assert perceptron.cost([0, 1, 0]) == perceptron.cost([-1, 1, -1]) == 30 * (2 + 6) + 2


def test_whole_numbers_are_exact_in_any_dtype():
    small = np.full((3, 3), 200, np.uint8)
    assert sso.QAP(small, small).cost([0, 1, 2]) == 360_000
    assert type(sso.QAP(small.astype(float), small).cost([0.0, 1.0, 2.0])) is int
    problem, x = example("qap beyond 2^53"), [3, 1, 4, 0, 5, 6, 2]
    a, b = problem.a.tolist(), problem.b.tolist()
    assert problem.cost(x) == sum(a[i][j] * b[x[i]][x[j]] for i in range(7) for j in range(7))


def test_a_problem_keeps_its_own_data():
    matrix = np.ones((3, 3), np.int64)
    problem = sso.TSP(distances=matrix)
    matrix[0, 1] = 9
    assert (problem.cost([0, 1, 2]), matrix[0, 0]) == (3, 1)


def test_generated_perceptrons_never_change_and_have_a_solution():
    first, second = sso.load("ppp:73x73"), sso.load("PPP:73X73", index=1)
    assert first.cost(first.secret) == second.cost(second.secret) == 0
    assert first.cost(second.secret) > 0
    assert first.histogram[1:12:2].tolist() == [13, 14, 11, 10, 6, 7]


@pytest.mark.parametrize("side", [1, 30, 10**6])
def test_the_first_of_many_cities_tours_goes_to_the_nearest(side):
    problem = sso.TSP(np.random.default_rng(0).integers(0, side, (3000, 2)))
    tour = problem.checked(problem.start())
    for k in [*range(0, 2900, 50), *range(2900, 2999)]:
        assert problem.distance(tour[k], tour[k + 1 :]).argmin() == 0


def test_a_tour_is_drawn_closed():
    axes = sso.TSP(SQUARE, name="$a^").plot([0, 2, 1, 3], Figure().add_subplot())
    assert axes.lines[0].get_xydata().tolist() == [SQUARE[k] for k in (0, 2, 1, 3, 0)]
    axes.figure.draw_without_rendering()


def solve(name="qap", *algorithm, **settings):
    return sso.solve(example(name), *algorithm, backend=quick_cpu(), **settings)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sso.QAP([[1, 2]], [[1, 2]]), "square"),
        (lambda: sso.QAP([[1]], np.eye(2)), "1 rows, and b has 2"),
        (lambda: sso.QAP([[1, 2], [3]], [[1]]), "one length"),
        (lambda: sso.QAP([[np.nan]], [[1]]), r"a\[0, 0\] is nan"),
        (lambda: sso.QAP([["1"]], [[1]]), "real numbers"),
        (lambda: sso.QAP(*np.full((2, 2, 2), 2**31)), "scale them down"),
        (lambda: sso.QAP(np.broadcast_to(0, (10**6, 10**6)), [[1]]), "at most 2,048"),
        (lambda: sso.TSP(), "coordinates or distances"),
        (lambda: sso.TSP(np.eye(5)), "distances="),
        (lambda: sso.TSP(SQUARE, metric="EUC_3D"), "needs 3 coordinates"),
        (lambda: sso.TSP(SQUARE, metric="EUC2D"), "Did you mean 'EUC_2D'"),
        (lambda: sso.TSP(distances=[[0]]).plot([0]), "no coordinates"),
        (lambda: sso.TSP(SQUARE).cost([1, 2, 3, 4]), "counts from 0"),
        (lambda: sso.TSP(SQUARE).cost([0, 1, 1, 3]), "1 is repeated"),
        (lambda: sso.TSP(SQUARE).cost([0, 1, 2]), "4 entries"),
        (lambda: sso.TSP(SQUARE).cost([0, 1, 2.5, 3]), "whole"),
        (lambda: sso.Perceptron([[0, 1]], [1]), r"only \+1 and -1"),
        (lambda: sso.Perceptron([[1, 1, 1]], [0, 0, 1]), "no sum of 3 signs is 2"),
        (lambda: sso.Perceptron([[1, 1, 1]], [0, 1, 0, 1]), "counts 2 rows"),
        (lambda: sso.Golomb([0, 1, 2]), "must be a Golomb ruler"),
        (lambda: sso.load("golomb:1"), "at least 2"),
        (lambda: sso.load("golomb:999999999999"), "at most 40"),
        (lambda: sso.load("ppp:99999999x99999999"), "at most 1,024"),
        (lambda: sso.load("ppp:73"), "as in ppp:73x73"),
        (lambda: sso.load("golumb:5"), "Did you mean 'golomb'"),
        (lambda: sso.load("golomb:5", index=1), "index must be 0"),
        (lambda: sso.CustomProblem("struct Problem {};", 3), "must define change"),
        (lambda: sso.CustomProblem(NEAREST, 3, [[1]]), "needs bounds"),
        (lambda: sso.CustomProblem(NEAREST, 3, bounds=(0, 1)), r"reads array\(0\)"),
        (lambda: sso.CustomProblem(NEAREST, 3, [[0.5]], (0, 1), "int64"), "must be float64"),
        (lambda: sso.Tabu(tenure=(5, 2)), "least, most"),
        (lambda: sso.Tabu(pop=0), "pop must be at least 1"),
        (lambda: sso.ILS(search="hill-climb", tenure=3), "needs search='tabu'"),
        (lambda: sso.solve(np.eye(3)), "name or a path"),
        (lambda: solve("qap", "taboo"), "Did you mean 'tabu'"),
        (lambda: solve("qap", sso.Tabu(neighbourhood="2-opt")), "it has swap"),
        (lambda: solve("qap", sso.Tabu(1), x0=[range(11)] * 2), "pop is 1"),
        (lambda: solve(max_evals=3), "the first population needs"),
        (lambda: solve(block_size=48), "multiple of 32"),
        (lambda: solve(runs=10**9), "runs x pop"),
        (lambda: solve("tsp", sso.Tabu(2**29)), "bytes"),
    ],
)
def test_refusals_name_their_cause(call, cause):
    with pytest.raises((sso.SettingError, sso.SettingTypeError), match=cause):
        call()
