"""Each operation alone at each place, the overheads, and how each class of cost grows."""

import math
import sys

import sso
from experiments.advisor.command import AdvisorSetup, main
from sso.continuous.mappings.known_answers import COSTS
from sso.continuous.mappings.mapping import PLACES
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

POP, DIM, LONG_DIM = 1024, 132, 728  # sizes that a calibration times
# Three settings of the GA hold each of its operators.
ALGORITHMS = [
    sso.GA(POP, "tournament", "uniform", "all"),
    sso.GA(POP, "roulette", "one-point", "one"),
    sso.GA(POP, "rank", "one-point", "permutation"),
    sso.PSO(POP),
    sso.SSO(POP),
]


def experiment(setup: AdvisorSetup) -> Section:
    rows: dict[str, list[Cell]] = {}
    for algorithm in ALGORITHMS[:1] if setup.quick else ALGORITHMS:
        advice = setup.advise(cost="linear", dim=DIM, algorithm=algorithm)
        for name in algorithm.operations:
            label = f"{algorithm.name}: {getattr(algorithm, name, '')} {name}".replace("  ", " ")
            times = advice.operations[name]
            rows.setdefault(label, [1e6 * times[at] if at in times else None for at in PLACES])
    columns = [Column("Operation"), *(Column(place, ",.1f") for place in PLACES)]
    title = f"Microseconds for {POP:,} particles of {DIM} variables, at linear cost"
    each = Table("operations", title, columns, [[name, *rows[name]] for name in sorted(rows)])

    overheads = Table(
        "overheads",
        "Overheads at that size. A copy is of x",
        [Column("What"), Column("Microseconds", ",.1f")],
        [[name, 1e6 * seconds] for name, seconds in advice.overheads.items()],
    )
    return Section("Operations", [each, overheads, growth(setup)])


def growth(setup: AdvisorSetup) -> Table:
    rows: list[list[Cell]] = []
    for cost in list(COSTS)[:1] if setup.quick else COSTS:
        short, long = (
            setup.advise(cost=cost, dim=dim, algorithm=ALGORITHMS[0]).operations["selection"]
            for dim in (DIM, LONG_DIM)
        )
        rows.append([cost, math.log(long["thread"] / short["thread"], LONG_DIM / DIM)])
    title = f"How one thread's selection grows from {DIM} to {LONG_DIM} variables"
    return Table("growth", title, [Column("Cost"), Column("Power of dim", ".2f")], rows)


if __name__ == "__main__":
    sys.exit(main([experiment]))
