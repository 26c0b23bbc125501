"""The experiments on solution quality count what they say they count."""

import pytest

from experiments.solution_quality import bbob, quality, rrap
from tests.support.common import sphere


@pytest.mark.parametrize("solver", ["sso-multiscale", "SciPy DE"])
def test_a_bbob_solver_gets_exactly_its_budget(solver):
    function = bbob.Counted(sphere, -1, 250)
    with pytest.raises(bbob.DoneError):
        bbob.SOLVERS[solver](function, 3, 1)
    assert function.left == 0
    assert 1 < function.best < 5


def test_time_to_the_optimum_charges_for_the_runs_that_fail():
    assert rrap.row("a", "b", [True, False, True, False], 1.0) == ["a", "b", 0.5, 500]
    successes, _ = rrap.our_runs("rrap-overspeed", 10, 1)
    assert 0 < sum(successes) < 10


def test_means_match_the_papers_cpu_column(hard_working_backend):
    rows = list(quality.compare("sso", hard_working_backend))
    assert len(rows) == 7
    for row in rows:
        assert abs(row.difference) <= (0.02 if row.objective == "ackley" else 0.10), row
