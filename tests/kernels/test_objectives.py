import numpy as np
import pytest

import sso
from sso.continuous.objective import load_objective
from tests.support.common import DTYPES
from tests.support.formulas import BOUNDS, FORMULAS

every_objective = pytest.mark.parametrize("name", FORMULAS)
both_dtypes = pytest.mark.parametrize("dtype", DTYPES)


def test_the_eleven_are_built_in_with_their_bounds():
    assert {name: load_objective(name).bounds for name in BOUNDS} == BOUNDS
    assert set(BOUNDS) <= set(sso.objective_names())


@every_objective
@both_dtypes
def test_agrees_with_its_formula(backend, name, dtype):
    rng = np.random.default_rng(1)
    for dim in (33, 50, 64):
        x = rng.uniform(*BOUNDS[name], (40, dim)) * np.geomspace(1, 1e-4, 40)[:, None]
        x = x.astype(dtype)
        found = sso.evaluate(name, x, dtype=dtype, backend=backend)
        expected = FORMULAS[name](x.astype(np.float64))
        # Where a formula subtracts constants, their size sets the rounding error.
        floor = {"schwefel": 840 * dim, "weierstrass": 4 * dim, "griewank": 1}.get(name, 0)
        cancelled = {"rastrigin": 10 * dim, "ackley": 23}.get(name, 0) * np.finfo(float).eps
        eps = np.finfo(dtype).eps
        np.testing.assert_allclose(
            found, expected, rtol=16 * eps, atol=16 * (eps * floor + cancelled)
        )
        assert found.dtype == dtype


@every_objective
@both_dtypes
def test_has_its_stated_optimum(backend, name, dtype):
    dim = 50
    x, value = sso.optimum(name, dim=dim, dtype=dtype)
    exact_x, _ = sso.optimum(name, dim=dim, dtype="float64")
    assert FORMULAS[name](exact_x[None])[0] == pytest.approx(value, abs=1e-10)
    slack = 0 if value == 0 else 4 * np.finfo(dtype).eps * dim * max(abs(x[0]), 1)
    assert abs(sso.evaluate(name, x, dtype=dtype, backend=backend) - value) <= slack

    steps = np.geomspace(1e-3, 1, 200)[:, None] * np.ptp(BOUNDS[name])
    around = np.clip(x + steps * np.random.default_rng(2).uniform(-1, 1, (200, dim)), *BOUNDS[name])
    assert sso.evaluate(name, around, dtype=dtype, backend=backend).min() > value


@every_objective
def test_a_shift_moves_the_optimum_and_nothing_else(quick_backend, name):
    settings = {"dtype": "float64", "shift": 5}
    moved, value = sso.optimum(name, dim=50, **settings)
    home, _ = sso.optimum(name, dim=50, dtype="float64")
    lower, upper = BOUNDS[name]
    margin = 0.1 * (upper - lower)
    assert lower + margin <= moved.min() < moved.max() <= upper - margin
    assert sso.evaluate(name, moved, **settings, backend=quick_backend) == pytest.approx(
        value, abs=1e-9
    )

    x = np.random.default_rng(3).uniform(lower, upper, (10, 50))
    found = sso.evaluate(name, x, **settings, backend=quick_backend)
    np.testing.assert_allclose(found, FORMULAS[name](x - (moved - home)), rtol=1e-10, atol=1e-10)


def test_a_shift_is_fixed_by_its_seed():
    first, again, other = (sso.optimum("sphere", dim=9, shift=seed)[0] for seed in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).all()
    assert (sso.optimum("sphere", dim=4, shift=0)[0] == first[:4]).all()


def test_no_shift_lets_schwefel_fall_below_its_optimum():
    moved, _ = sso.optimum("schwefel", dim=200, dtype="float64", shift=0)
    home, value = sso.optimum("schwefel", dim=1, dtype="float64")
    for offset in moved - home:
        grid = np.linspace(-500, 500, 4001)[:, None] - offset
        assert FORMULAS["schwefel"](grid).min() >= value - 1e-9


def test_an_optimum_that_the_bounds_rule_out_is_not_reported():
    for bounds in [(-5.12, 5.12), (-1000, 1000)]:
        with pytest.raises(ValueError, match="not the one within these bounds"):
            sso.optimum("schwefel", bounds, dim=3)
    with pytest.raises(ValueError, match="too wide to shift"):
        sso.minimize("schwefel", (-1000, 1000), dim=3, shift=1, backend="cpu")
