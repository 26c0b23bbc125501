"""The experiments on users' own problems count what they say they count."""

import pytest

from experiments import bbob, own_objectives, rrap
from tests.support.common import sphere


@pytest.mark.parametrize("solver", ["sso-multiscale", "SciPy DE"])
def test_a_bbob_solver_gets_exactly_its_budget(solver):
    function = bbob.Counted(sphere, -1, 250)
    with pytest.raises(bbob.DoneError):
        bbob.SOLVERS[solver](function, 3, 1)
    assert function.left == 0
    assert 1 < function.best < 5


def test_the_objectives_time_is_kept_apart():
    for solve, axis in ((own_objectives.with_ours, 1), (own_objectives.with_scipy, 0)):
        timed = own_objectives.TimedSphere(axis)
        solve(timed, 30, 1)
        assert timed.points == 100 * 201


def test_time_to_the_optimum_charges_for_the_runs_that_fail():
    assert rrap.row("a", "b", [True, False, True, False], 1.0) == ["a", "b", 0.5, 500]
    successes, _ = rrap.our_runs("rrap-overspeed", 10, 1)
    assert 0 < sum(successes) < 10
