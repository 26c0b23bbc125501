import math

import pytest

from experiments.sweeps.seven_factors import log_effects
from tests.support.common import run_python
from tests.support.studies import rows_of


def test_an_effect_is_a_ratio_of_geometric_means():
    rows = [
        {"run": run, "a": str(a), "fun": (3**a) * (5**b) * (run + 1)}
        for run in range(2)
        for a in (0, 1)
        for b in (0, 1)
    ]
    assert log_effects(rows, "a", 1, "fun") == pytest.approx([math.log(3)] * 2)


def test_the_seven_factors_run(hard_working_backend, tmp_path):
    flags = ["--quick", "--out", tmp_path, "--backend", hard_working_backend.name]
    done = run_python("-m", "experiments.sweeps.seven_factors", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    assert len(rows_of(tmp_path / "study")) == 128 * 3
    rows = rows_of(tmp_path, "tables/main_effects.csv")
    effects = {row["Factor"]: float(row["Final value"]) for row in rows}
    assert effects["block_size"] == pytest.approx(1)
    assert effects["generations"] < 1 < effects["dim"]


@pytest.mark.slow
def test_the_bookkeeping_benchmark_runs():
    done = run_python("-m", "experiments.sweeps.bookkeeping", "--cells", 20)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("| 20 |") == 3
