"""Our QAP beside SciPy's `quadratic_assignment`, with method faq and restarts, at equal time."""

import statistics
import sys
import time

import numpy as np
from scipy.optimize import quadratic_assignment

import sso
from experiments.local_search.best_known import QAPLIB, percent_above
from experiments.local_search.command import SearchSetup, compile_all, main, random_qap, run
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

_NAMES = ("bur26a", "sko42", "tai50a", "tai50b", "tai100a")


def faq_with_restarts(problem: sso.QAP, seconds: float, seed: int) -> int:
    """From its default start, and then from random ones. The last may run over the time."""
    a, b = problem.a.astype(float), problem.b.astype(float)
    generator, deadline = np.random.default_rng(seed), time.perf_counter() + seconds
    costs: list[int] = []
    while not costs or time.perf_counter() < deadline:
        options = {"P0": "randomized" if costs else "barycenter", "rng": generator}
        costs.append(problem.cost(quadratic_assignment(a, b, "faq", options).col_ind))
    return min(costs)


def experiment(setup: SearchSetup) -> Section:
    found = [setup.instance(f"{name}.dat") for name in _NAMES]
    problems = [each for each in found if isinstance(each, sso.QAP)] or [random_qap(30)]
    seconds = setup.seconds(1)
    backends = [sso.choose_backend("cpu", threads=1), *[setup.backend] * setup.has_gpu]
    compile_all({"problem": each, "backend": backend} for each in problems for backend in backends)
    rows: list[list[Cell]] = []
    for problem in problems:
        call = {"problem": problem, "max_time": seconds, "target": QAPLIB.get(problem.name)}
        costs = [[faq_with_restarts(problem, seconds, seed) for seed in setup.seeds]]
        costs += [[run(call, seed, backend=each).fun for seed in setup.seeds] for each in backends]
        best = QAPLIB.get(problem.name) or min(map(min, costs))
        gaps = [percent_above(statistics.median(each), best) for each in costs]
        rows.append([problem.name, *[*gaps, None][:3]])
    solvers = ("SciPy's faq", "Ours, one core", "Ours, GPU")
    columns = [Column("Problem"), *(Column(name, ".3f") for name in solvers)]
    parts: list[str | Table] = [
        f"Each solver has {seconds:g} s. For a random instance, the best that any of them found "
        "stands in for the best known cost.",
        Table("beside_scipy", "Median percent above the best known cost", columns, rows),
    ]
    return Section("Beside SciPy", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
