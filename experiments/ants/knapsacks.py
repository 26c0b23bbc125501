"""What the default colony finds on OR-Library's knapsacks in a given time."""

import statistics
import sys

import sso
from experiments.ants.command import (
    chu_beasley,
    main,
    median_off,
    percent_off,
    unsolved,
    with_optima,
)
from experiments.ants.published import BEST_PROFITS
from experiments.local_search.command import SearchSetup, run
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

_COLUMNS = (
    *(Column("Problem"), Column("Best known", ","), Column("LP bound", ",.1f")),
    *(Column("Median, % below", ".3f"), Column("Worst, % below", ".3f")),
    Column("Median seconds", ".3f"),
)


def _row(
    setup: SearchSetup, name: str, problem: sso.Knapsack, best: float, limit: float
) -> list[Cell]:
    call = {"backend": setup.backend, "target": best, "max_time": setup.seconds(limit)}
    results = [run(call, seed, problem=unsolved(problem)) for seed in setup.seeds]
    worst = percent_off(min(each.fun for each in results), best, True)
    took = statistics.median(each.seconds for each in results)
    return [name, best, results[0].bound, median_off(results, best), worst, took]


def _column(rows: list[list[Cell]], place: int) -> list[float]:
    return [float(row[place] or 0) for row in rows]


def experiment(setup: SearchSetup) -> Section:
    small = [*with_optima(setup, "mknap1.txt", 7), *with_optima(setup, "mknap2.txt", 48)]
    solved = [_row(setup, each.name, each, each.best_known, 1) for each in small if each.best_known]
    large = {name: chu_beasley(setup, name) for name in BEST_PROFITS}
    rows = [_row(setup, name, each, BEST_PROFITS[name], 2) for name, each in large.items() if each]
    parts: list[str | Table] = [
        f"On {setup.backend.device}, from {len(setup.seeds)} seeds. A run ends when it reaches the "
        "best known profit, which it does not use in any other way. Its time includes the LP."
    ]
    if solved:
        parts.append(
            f"With {setup.seconds(1):g} s each, every seed reached the optimum on "
            f"{_column(solved, 4).count(0)} of the {len(solved)} problems of mknap1 and mknap2. "
            f"The slowest took a median of {max(_column(solved, 5)):.3f} s."
        )
    if rows:
        gaps = _column(rows, 3)
        parts.append(Table("knapsacks", f"With {setup.seconds(2):g} s each", _COLUMNS, rows))
        parts.append(
            f"The medians' mean is {statistics.mean(gaps):.4f}%, and the most {max(gaps):.3f}%."
        )
    appendix = Table("knapsacks_small", "mknap1 and mknap2", _COLUMNS, solved)
    return Section("Knapsacks", parts, appendices=[appendix])


if __name__ == "__main__":
    sys.exit(main([experiment]))
