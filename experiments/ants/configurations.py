"""The paper's Figures 1 to 7: its configurations C1 to C9 on the problems of mknap1."""

import sys
from typing import TYPE_CHECKING

import sso
from experiments.ants.command import main, percent_off, random_knapsack, with_optima
from experiments.ants.published import OPTIMAL_WITH
from experiments.local_search.command import SearchSetup, run
from sso.discrete.ants.settings import CONFIGURATIONS
from sso.figures import line_style, new_panels
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ANTS, _GENERATIONS = 4, 4  # with a usual budget, all that have ants reach every optimum


def _figure(gaps: dict[str, list[float]]) -> "Figure":
    figure, all_axes = new_panels(len(gaps), columns=3, size=(3.6, 2.6))
    for axes, (title, heights) in zip(all_axes, gaps.items(), strict=True):
        axes.bar(list(CONFIGURATIONS), heights, color=line_style(0)[0])
        axes.set_title(title, parse_math=False, fontsize=11)
        axes.set_ylim(bottom=0)
    figure.supylabel("Mean percent below the optimum")
    return figure


def experiment(setup: SearchSetup) -> Section:
    problems = list(with_optima(setup, "mknap1.txt", 7)) or [random_knapsack(20, 5)]
    runs, gaps, rows = 5 if setup.quick else 100, {}, list[list[Cell]]()
    for problem, theirs in zip(problems, OPTIMAL_WITH, strict=False):
        call = {"problem": problem, "runs": runs, "backend": setup.backend, "form": "warp"}
        profits = [
            run(call, setup.seed, algorithm=settings, generations=_GENERATIONS).run_fun
            for name in CONFIGURATIONS
            for settings in [sso.ACO(0 if name == "C9" else _ANTS, configuration=name)]
        ]
        best = problem.best_known or max(each.max() for each in profits)
        title = f"{problem.name}: {problem.n} items"
        gaps[title] = [max(0, percent_off(each.mean(), best, True)) for each in profits]
        solved = [int((each == best).sum()) for each in profits]
        rows.append([title, *solved, theirs if problem.best_known else None])
    columns = [Column("Problem"), *(Column(name, "d") for name in CONFIGURATIONS)]
    columns.append(Column("The paper: optimal with"))
    text = (
        f"Each of {runs} runs has {_ANTS} ants and {_GENERATIONS} generations after the first. C9 "
        "has no ants, and improves the greedy packing, so its runs are all alike. The paper gives "
        "neither its colony nor its budget, so only the trends can be compared. For a random "
        "instance, the best that any run found stands in for the optimum."
    )
    table = Table("configurations", "Runs that reached the optimum", columns, rows)
    return Section(
        "The paper's Figures 1 to 7", [text, table], figures={"configurations": _figure(gaps)}
    )


if __name__ == "__main__":
    sys.exit(main([experiment]))
