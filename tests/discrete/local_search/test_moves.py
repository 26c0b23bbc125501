"""Mappings, metrics, and each move's change."""

import math

import numpy as np
import pytest

import sso
from sso.discrete.local_search.program import inspecting
from sso.discrete.problems.cities import METRICS, for_kernel
from tests.support.backends import quick_cpu
from tests.support.common import apply_kernel
from tests.support.problems import NAMES, NEAREST, example


def part(backend, name, given, found):
    return apply_kernel(backend, name, given, found, "float64", "search_parts.cu")


@pytest.mark.parametrize(("name", "end"), [("narrow", 2**30), ("wide", 2**60)])
def test_mappings_are_exact_where_rows_begin_and_ranges_end(quick_backend, name, end):
    indices = {*range(3000), *range(end - 1000, end)}
    for members in (2, 3):
        top = round((math.factorial(members) * end) ** (1 / members))
        largest = {*np.geomspace(3, top, 400).astype(int).tolist(), *range(top - 200, top)}
        indices |= {math.comb(k, members) + near for k in largest for near in (-1, 0, 1)}
    indices = sorted(index for index in indices if index < end)
    found = np.zeros((len(indices), 5), np.int32)
    part(quick_backend, f"{name}_mappings", np.array(indices, np.uint64), found)
    for index, (i, j, a, b, c) in zip(indices, found.tolist(), strict=True):
        assert 0 <= i < j
        assert 0 <= a < b < c
        assert math.comb(j, 2) + i == index == math.comb(c, 3) + math.comb(b, 2) + a


@pytest.mark.parametrize("metric", METRICS)
def test_a_metric_agrees_with_numpy_and_lies_within_its_bounds(quick_backend, metric):
    about = METRICS[metric]
    a, b = np.random.default_rng(1).uniform(-180, 180, (2, 3000, about.columns or 3)).round(2)
    a[:1000], b[:1000] = a[:1000].round() // 20, b[:1000].round() // 20  # ties, and equal points
    ends = np.stack([for_kernel(metric, a), for_kernel(metric, b)], axis=1)
    found = part(quick_backend, "metrics", ends, np.zeros((len(a), len(METRICS))))
    distances = about.between(a, b)
    np.testing.assert_array_equal(found[:, list(METRICS).index(metric)], distances)
    gaps = abs(ends[:, 0] - ends[:, 1])
    assert (about.least * np.hypot(gaps[:, 1], gaps[:, 2]) <= distances + 0.5 + 1e-9).all()
    assert (distances <= about.most * gaps.sum(axis=1) + 1).all()


@pytest.mark.parametrize("name", NAMES)
def test_every_change_is_the_difference_of_two_costs(quick_backend, name):
    problem = example(name)
    moves = problem.space.moves(problem.neighbourhood())
    assert problem.check(moves=300, backend=quick_backend) == min(moves, 300)


@pytest.mark.parametrize(("neighbourhood", "moves"), [("flip-2", 66), ("flip-3", 220)])
def test_several_flips(quick_backend, neighbourhood, moves):
    assert example("ppp of even size").check(neighbourhood, backend=quick_backend) == moves


def test_a_rulers_change_is_in_its_length():
    problem, x = example("golomb"), np.array([0, 1, 4, 10, 18, 23, 50])
    with inspecting(quick_cpu(), problem.instance(False), problem.neighbourhood()) as inspector:
        assert inspector.take(x) == 50
        tried = inspector.make_move(50, 6 * problem.space.upper + 25, word=0)
    assert (tried.x.tolist(), tried.change) == ([0, 1, 4, 10, 18, 23, 25], -25)


@pytest.mark.parametrize("name", ["qap", "atsp", "ppp", "own"])
def test_each_index_gives_another_neighbour(name):
    problem = example(name)
    neighbourhood, x = problem.neighbourhood(), problem.space.random(np.random.default_rng(0))
    moves = problem.space.moves(neighbourhood)
    with inspecting(quick_cpu(), problem.instance(False), neighbourhood) as inspector:
        found = {tuple(inspector.make_move(inspector.take(x), k, 0).x) for k in range(moves)}
    assert len(found - {tuple(x)}) == moves


def test_a_wrong_change_is_found():
    source = NEAREST.replace("- miss(move.i, x[move.i])", "- miss(move.i, x[move.i]) - 1")
    problem = sso.CustomProblem(source, 4, [[1, 2, 3, 4]], bounds=(0, 5))
    with pytest.raises(sso.SettingError, match=r"gives -?\d+ for the change from"):
        problem.check()
    with pytest.warns(RuntimeWarning, match="the moves added up to"):
        result = sso.solve(problem, "tabu", generations=2, seed=1, backend=quick_cpu())
    assert result.fun == problem.cost(result.x)
