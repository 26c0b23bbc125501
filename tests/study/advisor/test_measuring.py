"""Real calibrations on a small grid. Nothing here depends on how long anything takes."""

import json
import time
from types import SimpleNamespace

import pytest

import sso
from experiments.advisor import accuracy, command, operations, paper
from sso.cli.main import main
from sso.continuous import job
from sso.continuous.mappings.calibration import Point
from sso.continuous.mappings.known_answers import COSTS
from sso.continuous.mappings.mapping import fused_on
from sso.study.advisor import calibrate, probes
from sso.study.advisor.calibrate import Grid, Series, measure
from tests.experiments.test_paper import read_csv
from tests.support.backends import quick_cpu
from tests.support.common import run_python

pytestmark = pytest.mark.usefixtures("small_calibrations")


@pytest.mark.long
def test_every_mapping_is_predicted_and_verified(gpu):
    advice = sso.advise(
        cost="linear", algorithm="ga", pop=6, dim=6, generations=3, backend=gpu, verify=True
    )
    assert len({row.mapping for row in advice.mappings}) == 29
    for row in advice.mappings:
        assert 0 < row.seconds == pytest.approx(sum(row.parts.values()))
        assert row.measured > 0
        assert row.same_bits
    assert set(advice.operations["mutation"]) == {"thread", "cores", "gpu"}
    timed = {name.split("/")[0] for name, seconds in advice.overheads.items() if seconds > 0}
    assert timed == {"launch", "upload", "download", "allocation", "compile", "fused compile"}
    assert "measured" in str(advice)


def test_a_python_function_from_the_command_line(gpu, tmp_path, capsys):
    (tmp_path / "mine.py").write_text("def bowl(x):\n    assert len(x) == 3\n    return x @ x\n")
    flags = "--dim 3 --bounds -1 1 --algorithm pso --pop 9 --generations 4 --backend cpu --json"
    assert main(["advise", f"{tmp_path}/mine.py:bowl", *flags.split(), "--verify"]) == 0
    advice = json.loads(capsys.readouterr().out)
    assert (advice["objective"], len(advice["mappings"])) == ("bowl", 5)
    assert all(row["same_bits"] for row in advice["mappings"])
    assert main(["advise", f"{tmp_path}/mine.py:bowel", *flags.split()]) == 2
    assert "Did you mean 'bowl'" in capsys.readouterr().err


def test_a_series_ends_once_a_long_generation_grows_with_size(monkeypatch):
    monkeypatch.setattr(calibrate, "GRID", Grid(passes=3))
    monkeypatch.setattr(probes, "wake", lambda *_: None)
    noise = iter([1] * 4 + [1.5] * 4 + [0.5] * 4)

    def filling_at_16(size):
        return {"step": next(noise) * max(1, size / 16), "start": 99}

    timings = measure([Series("gpu", 3, [1, 4, 16, 64, 256], filling_at_16)], backends=None)
    assert timings["step/gpu"].points[2:] == [Point(3, 16, 1, 0.5), Point(3, 64, 4, 2)]


@pytest.fixture
def planning_for_an_hour(monkeypatch):
    """Each new number of generations makes a job, for which a GPU may time or compile kernels."""
    clock, hours, plan_job = time.perf_counter, [], job.plan_job

    def planned(*given):
        hours.append(3600)
        return plan_job(*given)

    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(hours))
    monkeypatch.setattr(job, "plan_job", planned)
    backend = quick_cpu()
    monkeypatch.setattr(backend, "jobs", {})
    workload = probes.Workload({"objective": COSTS["linear"], "dim": 5}, sso.SSO(4), 30)
    return workload, probes.Backends(None, backend, None), hours


def test_a_probe_leaves_out_the_making_of_a_job(planning_for_an_hour):
    workload, backends, hours = planning_for_an_hour
    found = probes.fused_engine(workload, backends, "cores")
    assert len(hours) >= 2
    assert 0 < found["fused start"] < 60
    assert 0 < found["fused"] < 1


def test_a_shortened_verification_leaves_out_the_making_of_its_job(planning_for_an_hour):
    workload, backends, hours = planning_for_an_hour
    model = SimpleNamespace(time=lambda _: SimpleNamespace(seconds=20))
    (found,) = calibrate.verify_mappings(workload, backends, model, [fused_on("cores")])
    assert (found.measured_generations, len(hours) >= 3) == (15, True)
    assert 0 < found.measured < 60


def test_few_threads_time_the_ends_and_some_sizes_between():
    sizes = [4**k for k in range(1, 8)]
    assert calibrate._spaced(sizes, 2) == [4, 16384]
    assert calibrate._spaced(sizes, 3) == [4, 256, 16384]
    assert calibrate._spaced(sizes, 16) == sizes


def test_the_experiments_run(hard_working_backend, tmp_path, monkeypatch):
    flags = ["--quick", "--out", str(tmp_path), "--backend", hard_working_backend.name]
    monkeypatch.setattr("sys.argv", ["advisor", *flags])
    assert command.main([each.experiment for each in (accuracy, operations, paper)], "report") == 0
    assert ". 0 of" in (tmp_path / "report.md").read_text()
    measured = read_csv(tmp_path / "tables/table1.csv")[-1]["Measured"]
    assert (measured == "not measured") == (hard_working_backend.name == "cpu")
    for name in ("tables/table2.tex", "figures/figure3.pdf", "figures/figure5.pdf"):
        assert (tmp_path / name).stat().st_size


@pytest.mark.slow
def test_the_whole_command_from_an_empty_cache(tmp_path):
    flags = ["--quick", "--out", tmp_path, "--backend", "cpu"]
    done = run_python("-m", "experiments.advisor.waiting", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    assert float(read_csv(tmp_path / "tables/waiting.csv")[0]["From cold"]) > 0
