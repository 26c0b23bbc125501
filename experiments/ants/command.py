"""The command line of these experiments, and their instances."""

import statistics
from collections.abc import Iterator, Sequence

import numpy as np

import sso
from experiments.ants.published import CHU_BEASLEY_FILES
from experiments.local_search.best_known import percent_above
from experiments.local_search.command import SearchSetup
from experiments.reports import Study

PREFACE = """\
The k-exchange paper is Tamizharasan and Ramasubramanian, "Enhanced Data Parallelism for Irregular
Memory Access Optimization on GPU" (2019). The named instances are from OR-Library (Beasley; Chu and
Beasley) and TSPLIB (Reinelt), and are used if `--data` holds them. The others are random ones of
our own. Times leave out compiling."""

main = Study("Ant colonies", PREFACE, SearchSetup).main


def random_knapsack(n: int, m: int) -> sso.Knapsack:
    """By Chu and Beasley's recipe, with room for a quarter of the weight."""
    draw = np.random.default_rng([n, m])
    weights = draw.integers(1, 1001, (m, n))
    profits = weights.sum(axis=0) // m + draw.integers(0, 501, n)
    return sso.Knapsack(profits, weights, weights.sum(axis=1) // 4, f"random {m} x {n}")


def chu_beasley(setup: SearchSetup, name: str) -> sso.Knapsack | None:
    """By a name such as 5.100-00."""
    size, _, index = name.partition("-")
    if size not in CHU_BEASLEY_FILES:
        return None
    problem = setup.instance(f"mknapcb{CHU_BEASLEY_FILES[size]}.txt", int(index))
    return problem if isinstance(problem, sso.Knapsack) else None


def with_optima(setup: SearchSetup, file_name: str, count: int) -> Iterator[sso.Knapsack]:
    for index in range(count):
        if isinstance(problem := setup.instance(file_name, index), sso.Knapsack):
            yield problem


def unsolved(problem: sso.Knapsack) -> sso.Knapsack:
    """A copy that has not cached its relaxation, so that a timed call pays for that."""
    return sso.Knapsack(problem.profits, problem.weights, problem.capacities, problem.name)


def percent_off(value: float, best: float, maximize: bool) -> float:
    above = percent_above(value, best)
    return 0 - above if maximize else above  # -above would print as -0.000


def median_off(results: Sequence[sso.Result], best: float) -> float:
    return statistics.median(percent_off(each.fun, best, each.maximize) for each in results)
