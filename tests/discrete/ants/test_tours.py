"""Ants' tours and their local searches."""

import itertools

import numpy as np
import pytest

import sso
from sso.discrete.ants import plan
from tests.support.backends import quick_cpu
from tests.support.colonies import assert_sound, clustered_tsp
from tests.support.problems import example, reference_two_opt


def random_matrix(n, seed, symmetric):
    matrix = np.random.default_rng(seed).integers(-5, 100, (n, n))
    return sso.TSP(distances=matrix + matrix.T if symmetric else matrix)


def settle(problem, x, backend):
    """Or-opt until no city, awake or not, has a move."""
    while True:
        result = sso.solve(problem, sso.ACO(0, candidates=30), x0=x, backend=backend)
        if result.fun == problem.cost(x):
            return x
        x = result.x


def three_edge_neighbours(x, may_reverse):
    for i, j, k in itertools.combinations(range(len(x) + 1), 3):
        b, c = x[i:j], x[j:k]
        for turn_b, turn_c in itertools.product((1, -1)[: 1 + may_reverse], repeat=2):
            yield np.concatenate([x[:i], c[::turn_c], b[::turn_b], x[k:]])
            yield np.concatenate([x[:i], b[::turn_b], c[::turn_c], x[k:]])


@pytest.mark.parametrize("symmetric", [True, False])
def test_or_opt_leaves_no_move_that_brute_force_finds(quick_backend, symmetric):
    for seed in range(10):
        problem = random_matrix(4 + seed, seed, symmetric)
        x = settle(problem, np.arange(problem.n), quick_backend)
        tours = np.array(list(three_edge_neighbours(x, may_reverse=symmetric)))
        assert problem.distance(tours, np.roll(tours, -1, 1)).sum(axis=1).min() == problem.cost(x)


def test_an_asymmetric_search_reverses_nothing():
    # Going round backwards is free, but no stretch can move without a dear edge.
    distances = np.full((6, 6), 99)
    distances[np.arange(6), np.arange(1, 7) % 6], distances[np.arange(1, 7) % 6, np.arange(6)] = (
        5,
        0,
    )
    assert settle(sso.TSP(distances=distances), np.arange(6), quick_cpu()).tolist() == [*range(6)]


@pytest.mark.parametrize("name", ["tsp", "tsp of reals", "matrix"])
def test_the_tiled_sweep_equals_brute_force(quick_backend, name, monkeypatch):
    monkeypatch.setattr(plan, "_BUDGET_OF_A_PART", 1)  # so that a sweep takes several turns
    monkeypatch.setattr(plan, "_LEAST_WORK_OF_A_PART", 10**4)
    problem = random_matrix(130, 0, symmetric=True) if name == "matrix" else example(name)
    result = sso.solve(problem, sso.ACO(0, local_search="2-opt"), backend=quick_backend)
    assert result.x.tolist() == reference_two_opt(problem, problem.start(), 999).tolist()
    assert result.stopped_by == "local_optimum"


@pytest.mark.parametrize("search", ["none", "or-opt", "2-opt"])
@pytest.mark.parametrize("n", [1, 2, 3, 4, 7])
def test_the_smallest_tours(quick_backend, n, search):
    for symmetric in [True] if search == "2-opt" else [True, False]:
        problem = random_matrix(n, n, symmetric)
        best = min(problem.cost([0, *rest]) for rest in itertools.permutations(range(1, n)))
        settings = sso.ACO(local_search=search)
        result = sso.solve(problem, settings, target=best, seed=1, backend=quick_backend)
        assert_sound(problem, result)
        assert result.fun == best


@pytest.mark.parametrize("copies", [3, 70, 210])
def test_duplicate_cities(quick_backend, copies):
    places = np.arange(210 // copies)
    problem = sso.TSP(np.c_[10 * places, 0 * places].repeat(copies, axis=0), metric="EUC_2D")
    result = sso.solve(problem, target=20 * places[-1], seed=1, backend=quick_backend)
    assert_sound(problem, result)
    assert result.fun == 20 * places[-1]


@pytest.mark.parametrize("name", ["tsp", "tsp on the globe", "tsp of reals", "atsp"])
def test_the_default_beats_two_opt_and_reports_true_lengths(quick_backend, name):
    problem = example(name)
    result = sso.solve(problem, generations=3, runs=2, seed=1, backend=quick_backend)
    assert result.algorithm["name"] == "aco"
    assert_sound(problem, result)
    plain = reference_two_opt(problem, problem.start(), 999 * problem.symmetric)
    assert result.fun < problem.cost(plain)


def test_the_same_real_tour_is_no_gain():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 201)
    circle = sso.TSP(np.c_[np.cos(angles), np.sin(angles)])
    result = sso.solve(circle, sso.ACO(4), patience=5, seed=1, runs=4, backend=quick_cpu())
    assert result.run_nit.tolist() == [5] * 4


@pytest.mark.parametrize("roulette", ["independent", "prefix-sum"])
def test_trails_teach_ants_that_have_no_local_search(quick_backend, roulette):
    call = {"problem": random_matrix(30, 0, False), "generations": 40, "runs": 3, "seed": 1}
    taught, untaught = (
        sso.solve(
            algorithm=sso.ACO(16, local_search="none", roulette=roulette, beta=0, strays=2, **rate),
            backend=quick_backend,
            **call,
        )
        for rate in ({}, {"evaporation": 0})
    )
    assert taught.run_fun.max() < untaught.run_fun.min()


@pytest.mark.parametrize("as_matrix", [False, True])
def test_candidates_are_near_but_also_lead_out_of_a_cluster(as_matrix):
    points = clustered_tsp(600)
    cities = np.arange(600)
    distances = points.distance(cities[:, None], cities)
    lists = (sso.TSP(distances=distances) if as_matrix else points).candidates(14)
    lengths = np.take_along_axis(distances, lists, axis=1)
    assert all(len({city, *row}) == 15 for city, row in enumerate(lists.tolist()))
    assert (lengths[:, :10] == np.sort(distances)[:, 1:11]).all()
    assert (np.diff(lengths) >= 0).all()
    reached = {0}
    while more := set(lists[list(reached)].flat) - reached:
        reached |= more
    assert len(reached) > 0.95 * 600


def test_memory_grows_with_cities_times_candidates():
    def memory(n):
        settings = sso.ACO(1, local_search="none")
        return sso.solve(
            clustered_tsp(n), settings, generations=0, backend=quick_cpu()
        ).memory_bytes

    assert memory(3000) < 3.1 * memory(1000)
    assert memory(3000) < 3000 * 14 * 40
