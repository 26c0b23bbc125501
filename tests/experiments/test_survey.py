import re

import numpy as np
import pytest

import sso
from experiments.survey import comparison, solvers
from tests.experiments.test_paper import read_csv
from tests.support.common import ROOT, run_python


def test_the_quick_run(hard_working_backend, tmp_path):
    backend = hard_working_backend
    flags = ["--quick", "--out", tmp_path, "--backend", backend.name]
    done = run_python("-m", "experiments.survey", *flags, cwd=ROOT)
    assert (done.returncode, done.stderr) == (0, "")
    report = (tmp_path / "report.md").read_text()
    assert len(re.findall(r"(?m)^## ", report)) == 6
    assert "Incomplete" not in report
    for name in re.findall(r"`(tables/\w+)`", report):
        assert (tmp_path / f"{name}.tex").stat().st_size
    for name in re.findall(r"(figures/\w+)\.png", report):
        assert (tmp_path / f"{name}.pdf").stat().st_size

    for name in ("figure10", "islands_times"):
        gpu_time = list(read_csv(tmp_path / f"tables/{name}.csv")[-1].values())[-1]
        assert (gpu_time == "not measured") == (backend.name == "cpu")
    runs = read_csv(tmp_path / "raw/equal_evaluations.csv")
    assert {"sso-multiscale", "pso", "SciPy DE"} <= {row["solver"] for row in runs}
    assert {row["evaluations"] for row in runs if float(row["error"]) > 1e-8} == {"2000"}


@pytest.mark.parametrize("baseline", solvers.installed_baselines())
def test_a_baseline_gets_the_shifted_function_and_stops_when_it_is_solved(baseline):
    trial = solvers.Trial("sphere", 5, seed=1, max_evals=10**6)
    assert abs(sso.optimum(**trial.problem)[0]).min() > 0
    ((error, evaluations),) = solvers.baseline_runs(baseline, trial, runs=1)
    assert 0 <= error <= solvers.SOLVED
    assert evaluations < 10**5


def test_standings_name_where_the_default_loses():
    runs = np.arange(15.0)
    errors = np.array([[runs + 20, runs, runs + 21], [runs, runs + 20, runs + 40]])
    table = comparison.standings("t", ["f", "g"], ["ours", "a", "b"], errors, np.array([2, 1, 3]))
    assert table.rows == [["a", 1, 1, "f"], ["ours", 2, 0, ""], ["b", 3, 1, ""]]
