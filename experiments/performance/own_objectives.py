"""What an objective of the user's own costs: in Python beside SciPy, and in CUDA C.

python -m experiments.performance.own_objectives
"""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution, rosen

import sso
from experiments import EXPERIMENT_KERNELS
from experiments.timing import new_parser, run_script, show, warm_seconds
from experiments.workloads import WORKLOADS
from sso.runtime.sources import KERNELS
from sso.study.tables import Cell

POP, GENERATIONS = 100, 200


class TimedSphere:
    """It keeps count of its own time, so that the solver's share is what is left."""

    def __init__(self, axis: int) -> None:
        self.axis, self.seconds, self.points = axis, 0.0, 0

    def __call__(self, x: Any) -> Any:
        started = time.perf_counter()
        values = ((x - 1) ** 2).sum(self.axis)
        self.points += len(values)
        self.seconds += time.perf_counter() - started
        return values


def own_microseconds(
    solve: Callable[[TimedSphere, int, int], object], axis: int, dim: int
) -> float:
    """The solver's, for each evaluation: the median of five calls after one that may compile."""
    costs = []
    for seed in range(6):
        sphere, started = TimedSphere(axis), time.perf_counter()
        solve(sphere, dim, seed)
        costs.append((time.perf_counter() - started - sphere.seconds) / sphere.points)
    return 1e6 * statistics.median(costs[1:])


def with_ours(sphere: TimedSphere, dim: int, seed: int) -> object:
    bounds = [(-5, 5)] * dim
    return sso.minimize(sphere, bounds, vectorized=True, generations=GENERATIONS, seed=seed)


def with_scipy(sphere: TimedSphere, dim: int, seed: int) -> object:
    first = np.random.default_rng(seed).uniform(-5, 5, (POP, dim))
    settings = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 0}
    bounds = [(-5, 5)] * dim
    return differential_evolution(
        sphere, bounds, init=first, maxiter=GENERATIONS, seed=seed, **settings
    )


def python_overheads() -> None:
    rows: list[list[Cell]] = []
    for dim in (2, 10, 50, 200):
        ours, theirs = own_microseconds(with_ours, 1, dim), own_microseconds(with_scipy, 0, dim)
        rows.append([dim, ours, theirs, theirs / ours])
    columns = {"Variables": "d", "cuda-sso": ".2f", "SciPy DE": ".2f", "Ratio": ".1f"}
    show("The solver's own microseconds for an evaluation of a vectorised function", columns, rows)


def one_line_changed() -> None:
    def rastrigin(x: Any) -> Any:
        return 10 * len(x) + ((x - 1) ** 2 - 10 * np.cos(2 * np.pi * (x - 1))).sum()

    rows: list[list[Cell]] = []
    for function, dim in ((rosen, 2), (rosen, 10), (rastrigin, 10), (rastrigin, 30)):
        row: list[Cell] = [function.__name__, dim]
        for solve in (sso.minimize, differential_evolution):
            started = time.perf_counter()
            values = [solve(function, [(-5, 5)] * dim, seed=seed).fun for seed in range(3)]
            row += [statistics.median(values), (time.perf_counter() - started) / 3]
        rows.append(row)
    columns = {"Function": "", "Variables": "d", "cuda-sso": ".2g", "s": ".2f"}
    show("A scalar function with all defaults", columns | {"SciPy DE": ".2g", "s ": ".2f"}, rows)


def beside_the_built_in(folder: Path) -> None:
    copy = Path(shutil.copy(KERNELS / "objectives/rastrigin.cu", folder / "mine.cu"))
    rows: list[list[Cell]] = []
    for name in ("paper", "batch") if sso.choose_backend().name == "cuda" else ("paper",):
        row: list[Cell] = [name]
        for objective in ("rastrigin", str(copy), copy.read_text()):
            workload = WORKLOADS[name]._replace(objective=objective, multiscale=True)
            row.append(1e3 * warm_seconds(workload.run, 21))
        rows.append(row)
    columns = {"Workload": ""} | dict.fromkeys(("Built in", "File", "String"), ".2f")
    show(f"Milliseconds for Rastrigin, on the {sso.choose_backend().device}", columns, rows)


def fitting() -> None:
    def fit(seed: int, **settings: Any) -> object:
        objective = EXPERIMENT_KERNELS / "decay_fit.cu"
        return sso.minimize(objective, generations=GENERATIONS, seed=seed, **settings)

    rows: list[list[Cell]] = []
    for samples in (100, 10_000, 100_000):
        t = np.linspace(0, 5, samples)
        args = (t, 2 * np.exp(-1.3 * t) + np.random.default_rng(0).normal(0.5, 0.05, samples))
        ways: list[dict[str, Any]] = [{}, {"lanes": 1}, {"backend": "cpu", "threads": 1}]
        seconds = [warm_seconds(partial(fit, args=args, **way), 3) for way in ways]
        rows.append([samples, *(1e3 * each for each in seconds)])
    columns = {"Samples": ",d"} | dict.fromkeys(("Default", "One lane", "One CPU thread"), ",.1f")
    show(f"Milliseconds to fit a curve in {GENERATIONS} generations", columns, rows)


def main() -> None:
    new_parser().parse_args()
    python_overheads()
    with tempfile.TemporaryDirectory() as folder:
        beside_the_built_in(Path(folder))
    fitting()
    one_line_changed()


if __name__ == "__main__":
    run_script(main)
