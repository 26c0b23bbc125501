"""Medians of 20 runs of 100,000 evaluations, with the optimum shifted, for both rules.

python -m experiments.solution_quality.convergence [--seed 1] [--dtype float32]
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

import sso
from experiments import EXPERIMENT_KERNELS
from experiments.timing import new_parser, run_script, show

RUNS, EVALUATIONS = 20, 100_000
ROTATED = "ellipsoid, rotated"


def rotated_ellipsoid(dim: int, condition: float, seed: int) -> dict[str, Any]:
    """`condition` is the ratio of the Hessian's largest eigenvalue to its smallest."""
    rotation, _ = np.linalg.qr(np.random.default_rng(seed).normal(size=(dim, dim)))
    axes = np.sqrt(np.geomspace(1, condition, dim))[:, None] * rotation
    return {"objective": EXPERIMENT_KERNELS / "rotated_ellipsoid.cu", "dim": dim, "args": (axes,)}


def problems(seed: int) -> Iterator[tuple[str, dict[str, Any]]]:
    for name in ("sphere", "rosenbrock", "rastrigin", "ackley", "griewank"):
        yield name, {"objective": name, "dim": 50}
    yield ROTATED, rotated_ellipsoid(20, 1e3, seed)


def median_best(problem: dict[str, Any], seed: int, **settings: Any) -> float:
    result = sso.minimize(
        **problem, **settings, runs=RUNS, max_evals=EVALUATIONS, shift=seed, seed=seed
    )
    return result.uninterrupted().summary()["median"]


def main() -> None:
    parser = new_parser()
    parser.add_argument("--seed", type=int, default=1, help="of the runs, shift and rotation")
    parser.add_argument("--dtype", default="float32")
    arguments = parser.parse_args()
    rules, seed = ("sso-multiscale", "sso"), arguments.seed
    rows = [
        [name, problem["dim"]]
        + [median_best(problem, seed, algorithm=rule, dtype=arguments.dtype) for rule in rules]
        for name, problem in problems(seed)
    ]
    show(
        "Median best value", {"Function": "", "Variables": "d"} | dict.fromkeys(rules, ".2g"), rows
    )


if __name__ == "__main__":
    run_script(main)
