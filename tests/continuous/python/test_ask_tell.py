import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import sso
from tests.support.common import OUTCOME, Recorded, assert_same_bits, sphere

pytestmark = pytest.mark.lightly_optimised

BOX = [(-5, 5)] * 3
SMALL = {"algorithm": sso.MultiscaleSSO(pop=10), "seed": 1}


def drive(optimizer, generations):
    points = []
    for _ in range(generations):
        points += optimizer.ask().tolist()
        optimizer.tell(sphere(optimizer.ask()))
    return points


@pytest.mark.parametrize(
    "more", [{}, {"runs": 2, "x0": [1, 2, 3], "integrality": [0, 1, 0], "maximize": True}]
)
def test_the_points_are_those_of_minimize(backend, more):
    function, optimizer = Recorded(), sso.Optimizer(BOX, **SMALL, **more, backend=backend)
    expected = sso.minimize(function, BOX, **SMALL, **more, generations=9)
    assert drive(optimizer, 10) == function.points
    assert_same_bits(optimizer.result(), expected, (*OUTCOME, "x", "fun", "nit", "nfev"))
    assert optimizer.result().success


def test_constraints_from_scipy_or_from_the_experiment(backend):
    at_least_1 = LinearConstraint([1, 0, 0], lb=1)
    expected = sso.minimize(sphere, BOX, **SMALL, constraints=at_least_1, generations=19)
    known = sso.Optimizer(BOX, **SMALL, constraints=at_least_1, backend=backend)
    measured = sso.Optimizer(BOX, **SMALL, backend=backend)
    drive(known, 20)
    for _ in range(20):
        x = measured.ask()
        measured.tell(sphere(x), violations=np.maximum(1 - x[:, 0], 0))
    assert_same_bits(known.result(), expected)
    assert_same_bits(measured.result(), expected)


def test_a_measured_violation_is_reported():
    optimizer = sso.Optimizer(BOX, **SMALL)
    optimizer.tell(sphere(optimizer.ask()), np.arange(10) + 2)
    assert not optimizer.result().success
    assert "constraint 0 by 2" in optimizer.result().message


def test_a_refused_tell_changes_nothing():
    optimizer = sso.Optimizer(BOX, **SMALL)
    with pytest.raises(ValueError, match="no result before"):
        optimizer.result()
    with pytest.raises(ValueError, match="ask for points"):
        optimizer.tell(np.zeros(10))
    optimizer.ask()[:] = 0
    with pytest.raises(ValueError, match=r"shape \(10,\), not \(9,\)"):
        optimizer.tell(np.zeros(9))
    with pytest.raises(ValueError, match="violations must be 0 or more"):
        optimizer.tell(np.zeros(10), -np.ones(10))
    assert drive(optimizer, 3) == drive(sso.Optimizer(BOX, **SMALL), 3)
    with pytest.raises(ValueError, match="ask for points"):
        optimizer.tell(np.zeros(10))


def test_each_step_may_be_in_a_new_optimizer(backend, tmp_path):
    def reopened():
        return sso.Optimizer(BOX, checkpoint=tmp_path / "lab.npz", backend=backend)

    for generation in range(4):
        x = reopened().ask()
        assert reopened().generation == generation
        reopened().tell(sphere(x))
    result = reopened().result()
    assert_same_bits(result, sso.minimize(sphere, BOX, generations=3, seed=result.seed))
