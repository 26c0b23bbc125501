"""The default on each knapsack and tour that a best_known.csv in --data lists: name, value."""

import csv
import statistics
import sys
from collections import defaultdict

import sso
from experiments.ants.command import chu_beasley, main, percent_off
from experiments.local_search.command import SearchSetup, run
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table


def _best_known(setup: SearchSetup) -> dict[str, float]:
    values: dict[str, float] = {}
    for path in sorted(setup.data.rglob("best_known.csv")) if setup.data else []:
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                values |= {row["name"]: float(row["value"]) for row in csv.DictReader(file)}
        except (KeyError, TypeError, ValueError):
            raise sso.SettingError(
                f"{path} needs a name and a number as value in each row"
            ) from None
    return values


def _family(name: str, problem: sso.Problem) -> str:
    if not isinstance(problem, sso.TSP):
        return f"knapsacks {name.partition('-')[0]}"
    if problem.distances is not None:
        return "symmetric matrices" if problem.symmetric else "asymmetric matrices"
    return (
        "GEO"
        if problem.metric == "GEO"
        else f"the plane, {'over' if problem.n > 1500 else 'up to'} 1,500 cities"
    )


def experiment(setup: SearchSetup) -> Section:
    seconds = setup.seconds(2 if setup.has_gpu else 3)
    found: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for name, best in _best_known(setup).items():
        problem = (
            chu_beasley(setup, name)
            or setup.instance(f"{name}.tsp")
            or setup.instance(f"{name}.atsp")
        )
        if problem:
            call = {"problem": problem, "backend": setup.backend, "target": best}
            fun = run(call, setup.seed, max_time=seconds).fun
            found[_family(name, problem)].append((percent_off(fun, best, problem.maximize), name))
    rows: list[list[Cell]] = [
        [family, len(each), sum(gap <= 0 for gap in gaps), statistics.mean(gaps), *max(each)]
        for family, each in sorted(found.items())
        for gaps in [[gap for gap, _ in each]]
    ]
    columns = [Column("Family"), Column("Instances", "d"), Column("At the best known", "d")]
    columns += [Column("Mean, % off", ".3f"), Column("Worst, % off", ".3f"), Column("Which")]
    raw: list[list[Cell]] = [[name, gap] for each in found.values() for gap, name in each]
    parts: list[str | Table] = [
        f"On {setup.backend.device}, with one seed and {seconds:g} s for each instance.",
        Table("families", "By family", columns, rows),
    ]
    return Section(
        "All instances",
        parts,
        raw=[Table("families", "", [Column("name"), Column("percent")], raw)],
    )


if __name__ == "__main__":
    sys.exit(main([experiment]))
