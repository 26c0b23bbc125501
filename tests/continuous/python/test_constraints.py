"""SciPy's constraint classes. Those in a .cu file are in test_cuda_objectives.py."""

import math

import numpy as np
import pytest
import scipy.sparse
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint

import sso
from tests.support.common import WHOLE_OUTCOME, Recorded, assert_same_bits, sphere

BOX = [(-5, 5)] * 3
QUICK = {"algorithm": sso.MultiscaleSSO(pop=30), "generations": 150, "seed": 1}
AT_LEAST_7 = [
    Bounds(7, np.inf),
    LinearConstraint([[1]], lb=7),
    LinearConstraint(scipy.sparse.csr_matrix([[1]]), lb=7),
    NonlinearConstraint(lambda x: x[0], 7, np.inf),
    [NonlinearConstraint(lambda x: [7 - x[0], -x[0]], -np.inf, 0), Bounds(0, 9)],
]


@pytest.mark.parametrize("constraints", AT_LEAST_7)
def test_the_optimum_lies_on_the_constraint(backend, constraints):
    function = Recorded(lambda x: (x[0] - 5.67) ** 2)
    result = sso.minimize(function, [(0, 10)], constraints=constraints, **QUICK, backend=backend)
    assert 7 <= result.x[0] < 7 + 1e-8
    assert (result.success, result.violation, result.maxcv) == (True, 0, 0)
    assert np.min(function.points) >= 7
    assert (result.nfev, result.fun) == (len(function.values), min(function.values))


def test_they_work_with_an_objective_in_cuda_c(backend):
    settings = {**QUICK, "generations": 30, "runs": 3, "target": 3.01, "dtype": "float64"}
    settings["constraints"] = NonlinearConstraint(lambda x: x.sum(axis=-1), 3, np.inf)
    expected = sso.minimize(sphere, BOX, **settings)
    found = sso.minimize("sphere", BOX, **settings, vectorized=True, backend=backend)
    assert_same_bits(found, expected, WHOLE_OUTCOME[:-2])
    assert 3 <= found.fun <= 3.01


@pytest.mark.parametrize("tolerance", [None, 1e-2])
def test_an_equality_holds_within_its_tolerance(backend, tolerance):
    more = {"equality_tol": tolerance} if tolerance else {}
    plane = LinearConstraint([1, 1, 1], 3, 3)
    result = sso.minimize(
        sphere, BOX, constraints=plane, vectorized=True, seed=1, **more, backend=backend
    )
    assert result.success
    assert result.x.sum() == pytest.approx(3 - (tolerance or 1e-4), abs=1e-9)
    np.testing.assert_allclose(result.x, result.x.mean(), atol=1e-5)


def test_nothing_is_feasible(backend):
    constraints = [Bounds([6, -5, 7], 9), NonlinearConstraint(lambda x: x[1] ** 2, -np.inf, -3)]
    result = sso.minimize(sphere, BOX, constraints=constraints, **QUICK, backend=backend)
    assert not result.success
    np.testing.assert_allclose(result.x, [5, 0, 5], atol=1e-4)
    np.testing.assert_allclose(np.concatenate(result.constr), [1, 0, 2, 3], atol=1e-6)
    assert (result.violation, result.maxcv) == (pytest.approx(6), pytest.approx(3))
    assert "constraint 0[0] by 1, constraint 0[2] by 2, constraint 1 by 3" in result.message
    assert (result.fun, result.nfev) == (sphere(result.x), 1)


def test_an_objective_need_not_work_where_it_is_infeasible():
    def root(x):
        return math.sqrt(x[0])

    assert sso.minimize(root, [(-1, 1)], constraints=Bounds(0, 1), **QUICK).fun < 1e-4
    assert math.isnan(sso.minimize(root, [(-2, -1)], constraints=Bounds(0, 1), **QUICK).fun)


def test_a_constraint_that_is_nan_is_broken_and_an_infinite_one_need_not_be():
    odd = NonlinearConstraint(lambda x: np.nan if x[0] < 1 else -np.inf, -np.inf, 0)
    assert 1 <= sso.minimize(sphere, [(-5, 5)], constraints=odd, **QUICK).fun < 1.001


def test_an_infeasible_run_is_never_the_best_and_enters_no_mean(backend):
    settings = {"algorithm": sso.MultiscaleSSO(pop=1), "generations": 0, "runs": 30, "seed": 1}
    result = sso.minimize(sphere, [(-5, 5)], constraints=Bounds(2, 5), **settings, backend=backend)
    feasible = result.run_x[:, 0] >= 2
    assert (result.run_feasible == feasible).all()
    assert result.run_fun.min() < 4 <= result.fun == result.run_fun[feasible].min()
    assert result.summary()["mean"] == pytest.approx(result.run_fun[feasible].mean())
    assert f"{30 - feasible.sum()} infeasible runs" in repr(result)


def test_a_target_needs_a_feasible_point_and_counts_true_evaluations():
    function = Recorded()
    result = sso.minimize(function, BOX, constraints=Bounds(1, 5), target=3.1, **QUICK)
    assert 3 <= result.fun <= 3.1
    assert result.run_evals_to_target[0] == len(function.values) < 30 * (result.nit + 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"constraints": {"type": "ineq"}}, "constraint 0 must be a Bounds"),
        ({"constraints": [Bounds(0, 1), sphere]}, "constraint 1 must be a Bounds"),
        ({"constraints": NonlinearConstraint(sphere, 2, 1)}, "reversed or NaN"),
        ({"constraints": LinearConstraint([1, 1], 0, 1)}, "2 columns, but there are 3"),
        ({"constraints": Bounds([0, 0], 1)}, "2 bounds, but there are 3"),
        ({"constraints": NonlinearConstraint(sphere, [0, 0], 1)}, "2 bounds, but gave 1"),
        ({"constraints": NonlinearConstraint(lambda x: x[0], 0, 1), "vectorized": True}, "column"),
        ({"equality_tol": -1}, "equality_tol must be at least 0"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(sso.SsoError, match=message):
        sso.minimize(sphere, BOX, **settings)
