"""Reliability-redundancy allocation: how often a run finds the best known design, and how soon.

    python -m experiments.solution_quality.rrap [--runs 100] [--scipy-runs 20]
        [--workers 1] [--seed 1]

A run succeeds if it is feasible and within 1e-8 of the listed best, and then it stops. The time to
the optimum is the time of all runs over the number that succeed.
"""

import math
import time
from typing import Any

import loky
import numpy as np
from scipy.optimize import NonlinearConstraint, differential_evolution

import sso
from experiments.solution_quality.rrap_formulas import SYSTEMS
from experiments.timing import new_parser, run_script, show
from sso.checks import whole_number
from sso.study.tables import Cell

TOLERANCE, EVALUATIONS = 1e-8, 100_000


def scipy_run(name: str, seed: int) -> tuple[bool, float]:
    """Whether it succeeded, and its seconds. It is vectorised, which is its quickest way."""
    system = SYSTEMS[name]

    def reached(intermediate_result: Any) -> bool:
        return bool(-intermediate_result.fun >= system.best - TOLERANCE)

    started = time.perf_counter()
    result = differential_evolution(
        lambda x: -system.reliability(x),
        system.bounds,
        constraints=NonlinearConstraint(system.excesses, -np.inf, 0),
        integrality=system.integrality,
        maxiter=EVALUATIONS // (15 * len(system.bounds)),
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        callback=reached,
        seed=seed,
    )
    return reached(result), time.perf_counter() - started


def our_runs(name: str, runs: int, seed: int, **settings: Any) -> tuple[list[bool], float]:
    target = SYSTEMS[name].best - TOLERANCE
    for _ in range(2):  # the first call compiles
        started = time.perf_counter()
        result = sso.minimize(name, runs=runs, seed=seed, target=target, **settings).uninterrupted()
        seconds = time.perf_counter() - started
    return np.isfinite(result.run_evals_to_target).tolist(), seconds


def row(name: str, solver: str, successes: list[bool], seconds: float) -> list[Cell]:
    found = sum(successes)
    return [name, solver, found / len(successes), 1e3 * seconds / found if found else math.inf]


def main() -> None:
    parser = new_parser()
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--scipy-runs", type=int, default=20)
    parser.add_argument("--workers", type=int, default=1, help="SciPy's runs at once")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    runs, seed = arguments.runs, arguments.seed
    seeds = range(seed, seed + whole_number("--scipy-runs", arguments.scipy_runs, 1))
    workers = whole_number("--workers", arguments.workers, 1)

    bests: list[list[Cell]] = []
    for name, system in SYSTEMS.items():
        result = sso.minimize(name, runs=runs, seed=seed).uninterrupted()
        bests.append([name, result.fun, result.fun - system.best, result.violation])
    columns = {"Problem": "", "Best": ".10f", "Less the listed best": ".1e", "Violation": "g"}
    show(f"The best of {runs} runs with defaults, on the {result.device}", columns, bests)

    solvers: dict[str, dict[str, Any]] = {
        result.backend: {},
        f"{result.backend}, from_gbest=0.1": {"algorithm": sso.MultiscaleSSO(from_gbest=0.1)},
        "cpu, one thread": {"backend": "cpu", "threads": 1},
    }
    rows = []
    with loky.ProcessPoolExecutor(workers) as pool:
        for name in SYSTEMS:
            for solver, settings in solvers.items():
                rows.append(row(name, solver, *our_runs(name, runs, seed, **settings)))
            successes, seconds = zip(*pool.map(scipy_run, [name] * len(seeds), seeds), strict=True)
            rows.append(row(name, "SciPy DE", list(successes), sum(seconds)))
    columns = {"Problem": "", "Solver": "", "Runs that succeed": ".0%", "ms to the optimum": ",.2f"}
    show("Time to the optimum", columns, rows)


if __name__ == "__main__":
    run_script(main)
