"""Our knapsack beside SciPy's exact solver, `milp`, at equal time."""

import sys

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

import sso
from experiments.ants.command import (
    chu_beasley,
    main,
    median_off,
    percent_off,
    random_knapsack,
    unsolved,
)
from experiments.ants.published import BEST_PROFITS
from experiments.local_search.command import Call, SearchSetup, compile_all, run
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

_NAMES = ("5.100-00", "5.500-00", "10.250-00", "30.100-00", "30.500-00")
_EXCHANGES = sso.ACO(local_search="1-opt+1.5-opt1+1.5-opt2", candidates=16)


def by_milp(problem: sso.Knapsack, seconds: float) -> tuple[int, bool]:
    """Its profit, and whether it proved that optimal."""
    found = milp(
        -problem.profits,
        constraints=LinearConstraint(problem.weights, ub=problem.capacities),
        integrality=1,
        bounds=Bounds(0, 1),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    return 0 if found.x is None else problem.profit(np.rint(found.x)), found.status == 0


def _loosely_tied(n: int, m: int, density: float) -> sso.Knapsack:
    """Profits that have nothing to do with the weights."""
    draw = np.random.default_rng([n, m])
    weights = draw.integers(1, 1001, (m, n)) * (draw.random((m, n)) < density)
    name = f"unrelated profits, {m} x {n}" + ", sparse" * (density < 1)
    return sso.Knapsack(draw.integers(1, 1001, n), weights, weights.sum(axis=1) // 3, name)


def experiment(setup: SearchSetup) -> Section:
    found = {name: chu_beasley(setup, name) for name in _NAMES}
    own = (
        [random_knapsack(30, 3)]
        if setup.quick
        else [random_knapsack(5000, 10), _loosely_tied(300, 10, 1), _loosely_tied(300, 100, 0.05)]
    )
    problems = {name: each for name, each in found.items() if each} | {p.name: p for p in own}
    solvers: dict[str, Call] = {"Ours, one core": {"backend": "cpu", "threads": 1}}
    if setup.has_gpu:
        solvers["Ours, GPU"] = {"backend": setup.backend}
        solvers["Ours, GPU, with exchanges"] = {"backend": setup.backend, "algorithm": _EXCHANGES}
    compile_all({**call, "problem": own[0]} for call in solvers.values())
    seconds, rows = setup.seconds(2), list[list[Cell]]()
    for name, problem in problems.items():
        profit, is_proven = by_milp(problem, seconds)
        limits = {"max_time": seconds, "target": profit if is_proven else BEST_PROFITS.get(name)}
        ours = [
            [run(call, seed, problem=unsolved(problem), **limits) for seed in setup.seeds]
            for call in solvers.values()
        ]
        best = BEST_PROFITS.get(name) or max(profit, *(each.fun for some in ours for each in some))
        proof = "yes" if is_proven else "no"
        rows.append(
            [name, percent_off(profit, best, True), proof, *(median_off(r, best) for r in ours)]
        )
    columns = [Column("Problem"), Column("milp", ".3f"), Column("It proved the optimum")]
    columns += [Column(name, ".3f") for name in solvers]
    parts: list[str | Table] = [
        f"Each solver has {seconds:g} s. For a random instance, the best that any of them found "
        f"stands in for the best known profit. The exchanges are {_EXCHANGES.local_search} on "
        f"{_EXCHANGES.candidates} candidates, in place of tabu search.",
        Table("beside_milp", "Median percent below the best known profit", columns, rows),
    ]
    return Section("Beside an exact solver", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
