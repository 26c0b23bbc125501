"""The knapsack's searches do what their definitions say."""

import numpy as np
import pytest

import sso
from sso.discrete.ants import plan
from sso.discrete.ants.problems import AcoKnapsack
from sso.discrete.ants.settings import CONFIGURATIONS, EXCHANGES
from tests.support.backends import quick_cpu
from tests.support.colonies import assert_sound, best_profit, random_knapsack, reference_exchanges


def order_of(problem):
    aco_problem = AcoKnapsack(problem, AcoKnapsack.settled(problem, sso.ACO()), None)
    return aco_problem.encoded(np.arange(problem.n))


def random_packing(problem, seed):
    x = np.zeros(problem.n, np.int64)
    for item in np.random.default_rng(seed).permutation(problem.n):
        x[item] = (problem.weights @ x + problem.weights[:, item] <= problem.capacities).all()
    return x


@pytest.mark.parametrize("form", ["warp", "card"])
@pytest.mark.parametrize("search", [*EXCHANGES, CONFIGURATIONS["C8"], "2-opt+1-opt"])
def test_each_exchange_search_equals_brute_force(quick_backend, search, form):
    improved = 0
    for seed in range(12):
        problem, candidates = random_knapsack(16, 1 + seed % 6, seed), [None, 5][seed % 2]
        x0, names = random_packing(problem, seed), search.split("+")
        x, scans, _ = reference_exchanges(problem, order_of(problem), x0, names, candidates)
        alone = sso.ACO(0, local_search=names, candidates=candidates or "all")
        result = sso.solve(problem, alone, x0=x0, backend=quick_backend, form=form)
        assert (result.x.tolist(), result.run_scans[0], result.form) == (x.tolist(), scans, form)
        improved += result.fun > problem.cost(x0)
    assert improved >= 3


def test_two_exchanges_that_fit_alone_may_not_fit_together(quick_backend):
    # 0 for 2 gains 4, and 1 for 3 gains 3. Each needs the one unit that is to spare.
    problem = sso.Knapsack([10, 10, 14, 13], [[5, 5, 6, 6], [4, 0, 4, 0], [0, 4, 0, 4]], [11, 4, 4])
    x0 = np.array([1, 1, 0, 0])
    assert reference_exchanges(problem, order_of(problem), x0, ["1-opt"])[2] == 1
    result = sso.solve(problem, sso.ACO(0, local_search="1-opt"), x0=x0, backend=quick_backend)
    assert result.x.tolist() == [0, 1, 1, 0]


def test_equal_profits_are_not_exchanged():
    problem = sso.Knapsack([3] * 6, [2] * 6, 5)
    result = sso.solve(problem, sso.ACO(configuration="C9"), backend=quick_cpu())
    assert (result.fun, result.run_scans[0]) == (6, 4)


def test_there_is_no_limit_at_1024_items(quick_backend):
    problem = random_knapsack(2100, 2)
    alone = sso.ACO(0, local_search="1-opt", candidates="all")
    result = sso.solve(problem, alone, backend=quick_backend)
    assert_sound(problem, result)
    slack, packed = problem.capacities - problem.weights @ result.x, result.x == 1
    loads = problem.weights[:, None, ~packed] - problem.weights[:, packed, None]
    gains = problem.profits[~packed] - problem.profits[packed, None]
    assert result.run_scans[0] > 1
    assert not ((gains > 0) & (loads <= slack[:, None, None]).all(axis=0)).any()


def test_a_scan_that_is_cut_into_turns_changes_nothing(quick_backend, monkeypatch):
    problem, settings = random_knapsack(24, 3), sso.ACO(3, configuration="C8")
    call = {"generations": 2, "seed": 1, "backend": quick_backend, "form": "card"}
    whole = sso.solve(problem, settings, **call)
    monkeypatch.setattr(plan, "_BUDGET_OF_A_PART", 100)
    monkeypatch.setattr(plan, "_LEAST_WORK_OF_A_PART", 1000)
    cut = sso.solve(problem, settings, **call)
    assert (cut.x.tolist(), cut.run_scans[0]) == (whole.x.tolist(), whole.run_scans[0])


@pytest.mark.parametrize("configuration", [None, *CONFIGURATIONS])
def test_each_configuration_packs_a_small_knapsack(quick_backend, configuration):
    problem = random_knapsack(14, 4)
    settings, best = sso.ACO(configuration=configuration), best_profit(problem)
    result = sso.solve(problem, settings, runs=2, target=best, seed=1, backend=quick_backend)
    assert_sound(problem, result)
    if configuration == "C9":
        assert (result.nit, result.nfev) == (0, 1)
    else:
        assert result.run_fun.tolist() == [best, best]


def test_tabu_search_gets_past_local_optima_of_all_exchanges(quick_backend):
    gains = []
    for seed in range(6):
        problem = random_knapsack(40, 20, seed)
        stuck = sso.solve(problem, sso.ACO(configuration="C9"), backend=quick_backend)
        call = {"x0": stuck.x, "runs": 4, "seed": 1, "backend": quick_backend}
        result = sso.solve(problem, sso.ACO(0, steps=30), **call)
        assert_sound(problem, result)
        assert result.run_fun.min() >= stuck.fun
        gains.append(result.fun - stuck.fun)
    assert max(gains) > 0
