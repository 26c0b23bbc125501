"""Real calibrations on a small grid. Nothing here depends on how long anything takes."""

import json
import math

import pytest

import sso
from sso.cli.main import main
from sso.continuous.calibration.timings import Point
from sso.study.advisor import calibrate, probes, verify
from sso.study.advisor.calibrate import Grid, Ladder, climb
from tests.support.common import run_python


@pytest.fixture(autouse=True)
def small_grid(monkeypatch):
    monkeypatch.setattr(
        calibrate, "GRID", Grid(dims=(5, 7), pops=(4, 8), copies=(256, 4096), passes=1)
    )
    monkeypatch.setattr(verify, "_MOST_REPEATS", 1)


def test_every_mapping_is_predicted_and_verified(card):
    advice = sso.advise(
        cost="linear", algorithm="ga", pop=6, dim=6, generations=3, backend=card, verify=True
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


def test_a_python_function_from_the_command_line(card, tmp_path, capsys):
    (tmp_path / "mine.py").write_text("def bowl(x):\n    assert len(x) == 3\n    return x @ x\n")
    flags = "--dim 3 --bounds -1 1 --algorithm pso --pop 9 --generations 4 --backend cpu --json"
    assert main(["advise", f"{tmp_path}/mine.py:bowl", *flags.split(), "--verify"]) == 0
    advice = json.loads(capsys.readouterr().out)
    assert (advice["objective"], len(advice["mappings"])) == ("bowl", 5)
    assert all(row["same_bits"] for row in advice["mappings"])
    assert main(["advise", f"{tmp_path}/mine.py:bowel", *flags.split()]) == 2
    assert "Did you mean 'bowl'" in capsys.readouterr().err


def test_a_ladder_ends_once_a_long_generation_grows_with_size(monkeypatch):
    monkeypatch.setattr(calibrate, "GRID", Grid(passes=3))
    monkeypatch.setattr(calibrate, "_SECONDS_FOR_PASSES", math.inf)
    monkeypatch.setattr(probes, "wake", lambda *_: None)
    noise = iter([1] * 4 + [1.5] * 4 + [0.5] * 4)

    def filling_at_16(size):
        return {"step": next(noise) * max(1, size / 16), "start": 99}

    timings = climb([Ladder("gpu", 3, [1, 4, 16, 64, 256], filling_at_16)], bench=None)
    assert timings["step/gpu"].points[2:] == [Point(3, 16, 1, 0.5), Point(3, 64, 4, 2)]


def test_the_experiments_run(hard_working_backend, tmp_path):
    flags = ["--quick", "--out", tmp_path, "--backend", hard_working_backend.name]
    done = run_python("-m", "experiments.advisor", *flags, SSO_CACHE_DIR=tmp_path / "cache")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Incomplete" not in (tmp_path / "report.md").read_text()
    for name in ("tables/table1.tex", "tables/table2.csv", "figures/figure5.pdf"):
        assert (tmp_path / name).stat().st_size
