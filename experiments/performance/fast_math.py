"""What `fast_math=True` gains in time, and what it costs in accuracy.

    python -m experiments.performance.fast_math [--backend cpu]

The error is the largest difference from our usual float64 value, over random points of the box, as
a share of the largest value there.
"""

import itertools
from functools import partial

import numpy as np

import sso
from experiments.timing import new_parser, our_seconds, run_script, show
from experiments.workloads import WORKLOADS, Workload
from sso.continuous.objective import load_objective
from sso.runtime.host import side_by_side
from sso.study.tables import Cell

FUNCTIONS = ("rastrigin", "ackley", "griewank", "schwefel", "weierstrass")
POINTS = 10_000


def error(workload: Workload, fast_math: bool, backend: sso.Backend) -> float:
    name, shape = workload.objective, (POINTS, workload.dim)
    lower, upper = np.array(load_objective(name).bounds)
    x = np.random.default_rng(0).uniform(lower, upper, shape).astype(workload.dtype)
    exact = sso.evaluate(name, x, dtype="float64", backend=backend)
    found = sso.evaluate(name, x, dtype=workload.dtype, fast_math=fast_math, backend=backend)
    return float(np.abs(found - exact).max() / np.abs(exact).max())


def main() -> None:
    parser = new_parser()
    parser.add_argument("--backend", default="auto")
    backend = sso.choose_backend(parser.parse_args().backend)
    job = WORKLOADS["batch" if backend.name == "cuda" else "paper"]
    workloads = [
        job._replace(objective=name, dtype=dtype)
        for dtype, name in itertools.product(("float32", "float64"), FUNCTIONS)
    ]
    cases = list(itertools.product(workloads, (False, True)))
    errors = side_by_side(partial(error, *case, backend) for case in cases)
    side_by_side(partial(each.run, 0, fast_math=fast, backend=backend) for each, fast in cases)
    times = [1e3 * our_seconds(each, 5, fast_math=fast, backend=backend) for each, fast in cases]

    rows: list[list[Cell]] = []
    for k, each in enumerate(workloads):
        usual, fast = times[2 * k : 2 * k + 2]
        rows.append(
            [each.objective, each.dtype, usual, fast, usual / fast, *errors[2 * k : 2 * k + 2]]
        )
    columns = {"Function": "", "dtype": "", "Usual, ms": ".1f", "Fast, ms": ".1f", "Gain": ".2f"}
    columns |= {"Usual error": ".1e", "Fast error": ".1e"}
    show(f"Fast maths on {job}, on the {backend.device}", columns, rows)


if __name__ == "__main__":
    run_script(main)
