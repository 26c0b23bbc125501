"""The benchmark's own logic. No test asserts a time."""

import json
import sys

import pytest

from experiments import speed
from experiments.workloads import WORKLOADS, Workload


@pytest.fixture
def run_benchmark(monkeypatch, tmp_path):
    def run(*contenders):
        saved = tmp_path / "timings.json"
        flags = ["--workloads", "paper", "--json", str(saved), "--contenders", *contenders]
        monkeypatch.setitem(WORKLOADS, "paper", Workload(20, 50, 60, runs=5))
        monkeypatch.setattr(sys, "argv", ["speed", *flags])
        return speed.main(), json.loads(saved.read_text())

    return run


def test_numpy_and_the_cpu_back_end_reach_similar_values(run_benchmark, capsys):
    status, timings = run_benchmark("cpu-1", "numpy")
    assert status == 0
    assert [timing["contender"] for timing in timings] == ["cpu-1", "numpy"]
    assert "x numpy" in capsys.readouterr().out


def test_a_peer_that_does_less_work_is_caught(run_benchmark, monkeypatch, capsys):
    honest = speed.numpy_sso.best_values

    def lazy(workload, seed):
        return honest(workload._replace(generations=1), seed)

    monkeypatch.setattr(speed.numpy_sso, "best_values", lazy)
    assert run_benchmark("cpu-1", "numpy")[0] == 1
    assert "DIFFERENT" in capsys.readouterr().out


def test_a_missing_peer_is_not_measured(run_benchmark, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jax", None)
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    assert run_benchmark("cpu-1", "jax")[0] == 0
    assert "jax: not measured" in capsys.readouterr().out
