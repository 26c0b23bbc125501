"""COCO's bbob suite at equal evaluations, beside SciPy's differential evolution and pycma.

    python -m experiments.solution_quality.bbob [--dims 10 20] [--instances 5] [--budget 5000]
        [--workers 1]

It needs the bench extra. Each solver gets one run on each instance, of budget x dim evaluations.
"""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import loky
import numpy as np
from scipy.optimize import differential_evolution

import sso
from experiments.timing import new_parser, run_script, show
from sso.checks import whole_number

GROUPS = {
    "Separable, f1 to f5": range(1, 6),
    "Moderate condition, f6 to f9": range(6, 10),
    "Ill-conditioned, f10 to f14": range(10, 15),
    "Multimodal with structure, f15 to f19": range(15, 20),
    "Multimodal with little, f20 to f24": range(20, 25),
    "All": range(1, 25),
}
TARGETS = np.logspace(2, -8, 51)  # above the optimum, as in COCO
BOUND = 5.0


class DoneError(Exception):
    """The budget is spent, or the last target is reached."""


class Counted:
    """The same count and the same end for every solver."""

    def __init__(self, function: Callable[[Any], float], optimum: float, budget: int) -> None:
        self.function, self.optimum, self.left = function, optimum, budget
        self.best = np.inf

    def __call__(self, x: Any) -> float:
        if self.left == 0 or self.best <= TARGETS[-1]:
            raise DoneError
        value = self.function(x)
        self.left, self.best = self.left - 1, min(self.best, value - self.optimum)
        return value


def ours(function: Counted, dim: int, seed: int) -> None:
    sso.minimize(function, (-BOUND, BOUND), dim=dim, generations=10**9, seed=seed).uninterrupted()


def scipy_de(function: Counted, dim: int, seed: int) -> None:
    """Its defaults, but it ends only when all its values are equal, and then starts again."""
    rng = np.random.default_rng(seed)
    while True:
        bounds = [(-BOUND, BOUND)] * dim
        differential_evolution(function, bounds, maxiter=10**9, tol=0, polish=False, seed=rng)


def pycma(function: Counted, dim: int, seed: int) -> None:
    """IPOP-CMA-ES: each restart doubles the population."""
    import cma

    rng = np.random.default_rng(seed)
    options = {"seed": seed, "verbose": -9, "bounds": [-BOUND, BOUND]}
    cma.fmin2(function, lambda: rng.uniform(-4, 4, dim), 2, options, restarts=20)


SOLVERS = {"sso-multiscale": ours, "SciPy DE": scipy_de, "pycma": pycma}


def share_of_targets(solver: str, number: int, dim: int, instance: int, budget: int) -> float:
    import ioh

    problem = ioh.get_problem(number, instance, dim)
    function = Counted(problem, problem.optimum.y, budget * dim)
    with contextlib.suppress(DoneError):
        SOLVERS[solver](function, dim, 100 * number + instance)
    return float((function.best <= TARGETS).mean())


def main() -> None:
    parser = new_parser()
    parser.add_argument("--dims", type=int, nargs="+", default=[10, 20])
    parser.add_argument("--instances", type=int, default=5)
    parser.add_argument("--budget", type=int, default=5000, help="evaluations for each variable")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    instances = range(1, 1 + whole_number("--instances", arguments.instances, 1, 99))
    budget = whole_number("--budget", arguments.budget, 1)
    dims = [whole_number("--dims", dim, 2) for dim in arguments.dims]

    with loky.ProcessPoolExecutor(whole_number("--workers", arguments.workers, 1)) as pool:
        for dim in dims:
            runs = {
                (solver, number): [
                    pool.submit(share_of_targets, solver, number, dim, instance, budget)
                    for instance in instances
                ]
                for solver, number in itertools.product(SOLVERS, GROUPS["All"])
            }
            shares = {key: np.mean([run.result() for run in each]) for key, each in runs.items()}
            rows = [
                [group, *(np.mean([shares[solver, n] for n in numbers]) for solver in SOLVERS)]
                for group, numbers in GROUPS.items()
            ]
            title = f"Share of targets reached: {dim} variables, {budget * dim:,} evaluations"
            show(title, {"Functions": ""} | dict.fromkeys(SOLVERS, ".2f"), rows)


if __name__ == "__main__":
    run_script(main)
