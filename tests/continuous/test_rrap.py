"""The built-in reliability-redundancy allocation problems."""

import numpy as np
import pytest

import sso
from experiments.solution_quality.rrap_formulas import SYSTEMS
from sso.continuous.phases import score_points
from sso.continuous.request import make_request

pytestmark = pytest.mark.parametrize("name", SYSTEMS)


def test_agrees_with_its_formulas_and_has_its_stated_optimum(backend, name):
    system, request = SYSTEMS[name], make_request(name)
    assert request.problem.box.asked.tolist() == list(map(list, system.bounds))
    at, value = sso.optimum(name)
    x = at + np.random.default_rng(1).normal(
        0, np.where(system.integrality, 0.5, 0.03), (200, len(at))
    )
    x = np.vstack([at, np.clip(x, *np.transpose(system.bounds))])
    values, violations = score_points(request, x, backend)
    x = np.where(system.integrality, x.round(), x).T
    np.testing.assert_allclose(values, system.reliability(x), rtol=1e-14)
    np.testing.assert_allclose(
        violations, system.excesses(x).clip(0).sum(0), rtol=1e-12, atol=1e-12
    )
    assert (violations[0], value) == (0, system.best)
    assert values[0] == pytest.approx(value, abs=1e-10)
    assert values[violations == 0].argmax() == 0


def test_the_best_of_100_runs_is_the_listed_best(hard_working_backend, name):
    system = SYSTEMS[name]
    result = sso.minimize(name, runs=100, seed=1, backend=hard_working_backend)
    assert (result.success, result.dtype, result.violation) == (True, "float64", 0)
    assert -1e-8 <= result.fun - system.best <= 2e-10
    assert system.reliability(result.x) == pytest.approx(result.fun, abs=1e-14)
    assert system.excesses(result.x).max() <= 1e-12
    assert (result.run_x[:, system.integrality] % 1 == 0).all()
