"""A seed gives one front on every back end and in every form."""

import numpy as np
import pytest
from scipy.optimize import NonlinearConstraint

import sso
from tests.support.backends import quick_cpu

KINDS = [sso.NSGA2, sso.NSGA3, sso.MOSSO, sso.MultiscaleMOSSO]


def assert_same_fronts(ours, theirs):
    for name in ("run_x", "run_fun", "run_nfev", "run_violation"):
        for a, b in zip(ours[name], theirs[name], strict=True):
            np.testing.assert_array_equal(a, b, name, strict=True)


def assert_as_on_a_cpu(backends, *problem, form=None, **settings):
    expected = sso.pareto(*problem, seed=5, backend=quick_cpu(), **settings)
    assert len(expected.fun) > 1
    for backend in backends:
        found = sso.pareto(*problem, seed=5, backend=backend, form=form, **settings)
        assert_same_fronts(found, expected)


@pytest.mark.long
@pytest.mark.one_in(2)
@pytest.mark.parametrize("kind", KINDS)
def test_a_block(kind, lane_backends):
    assert_as_on_a_cpu(lane_backends, "rrap-series-cost", algorithm=kind(21), generations=6, runs=2)


@pytest.mark.long
@pytest.mark.one_in(2)
@pytest.mark.parametrize("kind", KINDS[::-1])
def test_several_blocks(kind, lane_backends):
    assert_as_on_a_cpu(lane_backends, "dtlz2", algorithm=kind(261), generations=2)


@pytest.mark.long
def test_so_many_that_several_blocks_sort_by_merging(lane_backends):
    pop = 9001 if lane_backends[0].name == "cuda" else 601
    settings = {"algorithm": sso.NSGA2(pop), "generations": 2}
    assert_as_on_a_cpu(lane_backends[:1], "rrap-series-cost", **settings)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("kind", "pop", "objectives", "runs"),
    [
        *((sso.NSGA2, 20_000, 2, 1), (sso.NSGA3, 1500, 5, 7), (sso.MultiscaleMOSSO, 600, 3, 80)),
        *((sso.NSGA3, 40_001, 3, 1), (sso.MultiscaleMOSSO, 3000, 10, 2), (sso.MOSSO, 5000, 4, 1)),
    ],
)
def test_large_populations(kind, pop, objectives, runs):
    settings = {"algorithm": kind(pop), "objectives": objectives, "runs": runs, "generations": 3}
    on_cpu, on_gpu = (sso.pareto("dtlz1", seed=2, backend=b, **settings) for b in ("cpu", "cuda"))
    assert_same_fronts(on_gpu, on_cpu)


@pytest.mark.long
@pytest.mark.one_in(3)
@pytest.mark.parametrize(("pop", "jit"), [(20, True), (300, True), (300, False)])
def test_a_python_function(pop, jit, lane_backends):
    assert_as_on_a_cpu(
        lane_backends, lambda x: (x @ x, np.sum((x - 1) ** 2)), [(-2, 2)] * 3, objectives=2,
        constraints=NonlinearConstraint(lambda x: x[0] + x[1], 0.5, np.inf), jit=jit,
        algorithm=sso.NSGA2(pop), generations=3,
    )  # fmt: skip


@pytest.mark.long
@pytest.mark.parametrize("objectives", [2, 4])
def test_ties_and_infinities_rank_alike_in_the_sorts_of_a_cpu_and_a_gpu(objectives, lane_backends):
    levels = np.array([-np.inf, -0.0, 0.0, 1, 2, 3, 4, 5, np.inf, np.nan])

    def coarse(x):
        return levels[(x[:, :objectives] * 1e4).astype(int) % len(levels)]

    def points_asked_for(backend):
        search = sso.Optimizer(
            (0, 1), dim=4, objectives=objectives, algorithm=sso.NSGA2(40), seed=1, backend=backend
        )
        for _ in range(5):
            search.tell(coarse(search.ask()))
        return search.ask()

    expected = points_asked_for(quick_cpu())
    for backend in lane_backends:
        np.testing.assert_array_equal(points_asked_for(backend), expected)


@pytest.mark.long
@pytest.mark.one_in(2)
@pytest.mark.parametrize("kind", [sso.PLS, sso.AggregatedTabu])
def test_a_flow_shop(kind, lane_backends):
    shop = sso.FlowShop.generate(18, 4, seed=1)
    assert_as_on_a_cpu(lane_backends, shop, algorithm=kind(archive=5), generations=4)
