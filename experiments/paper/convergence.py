"""Convergence plots: the median and quartiles of the best value so far, for each function."""

import sys

import numpy as np

from experiments.paper.command import main
from experiments.paper.published import FUNCTIONS
from experiments.paper.runs import METHODS, Setup, paper_job
from sso.study.plots import convergence_grid
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table


def experiment(setup: Setup) -> Section:
    panels = {
        f"{f} {f.objective}": {str(method): paper_job(setup, f, method) for method in METHODS}
        for f in FUNCTIONS
    }
    # A history only falls, so its first value and its changes give all of it.
    rows: list[list[Cell]] = []
    for function, results in panels.items():
        for method, result in results.items():
            changes = np.diff(result.history, prepend=np.inf) != 0
            for run, sample in np.argwhere(changes).tolist():
                generation, best = result.history_generations[sample], result.history[run, sample]
                rows.append(
                    [function, method, result.first_run + run, int(generation), float(best)]
                )
    columns = [Column(name) for name in ("function", "method", "run", "generation", "best")]
    return Section(
        "Convergence",
        [f"These are the {setup.runs} runs of Table 6. The paper has no such plot."],
        figures={"convergence": convergence_grid(panels)},
        raw=[Table("convergence", "every run's best value, each time it changed", columns, rows)],
    )


if __name__ == "__main__":
    sys.exit(main([experiment]))
