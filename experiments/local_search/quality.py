"""What `solve` finds with its defaults in a given time."""

import statistics
import sys

import sso
from experiments.local_search.best_known import GOLOMB, QAPLIB, percent_above
from experiments.local_search.command import SearchSetup, compile_all, main, run
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

_COLUMNS = (
    *(Column("Problem"), Column("Limit, s", "g"), Column("Best known", ",")),
    *(Column("Median, % above", ".3f"), Column("Worst, % above", ".3f")),
    *(Column("Seeds that reached it", "d"), Column("Median seconds", ".3f")),
)


def _row(setup: SearchSetup, problem: sso.Problem, best: int, seconds: float) -> list[Cell]:
    call = {"problem": problem, "backend": setup.backend, "target": best}
    results = [run(call, seed, max_time=setup.seconds(seconds)) for seed in setup.seeds]
    gaps = [percent_above(each.fun, best) for each in results]
    took = statistics.median(each.seconds for each in results)
    reached = sum(gap <= 0 for gap in gaps)
    return [
        problem.name,
        setup.seconds(seconds),
        best,
        statistics.median(gaps),
        max(gaps),
        reached,
        took,
    ]


def _perceptrons(setup: SearchSetup) -> Table:
    instances, rows = 3 if setup.quick else 50, list[list[Cell]]()
    for size in [(73, 73)] if setup.quick else [(73, 73), (81, 81)]:
        problems = [sso.Perceptron.generate(*size, index) for index in range(instances)]
        call = {"backend": setup.backend, "max_time": setup.seconds(1)}
        for seed in setup.seeds:
            results = [run(call, seed, problem=problem) for problem in problems]
            took = [each.seconds for each in results]
            solved = sum(each.fun == 0 for each in results)
            rows.append([problems[0].name, seed, solved, statistics.median(took), max(took)])
    columns = [Column("Problem"), Column("Seed", "d"), Column("Solved", "d")]
    columns += [Column("Median seconds", ".3f"), Column("Most seconds", ".3f")]
    title = f"{instances} perceptrons, with {setup.seconds(1):g} s for each"
    return Table("quality_perceptrons", title, columns, rows)


def _long_tour(setup: SearchSetup) -> list[str]:
    if (problem := setup.instance("usa13509.tsp")) is None:
        return []
    call = {"problem": problem, "backend": setup.backend, "max_time": setup.seconds(10)}
    result = run(call, setup.seed, algorithm=sso.HillClimb(restart=False))
    return [
        f"2-opt on usa13509, from the nearest-neighbour tour of {result.history[0, 0]:,}, came to "
        f"{result.fun:,} in {result.seconds:.2f} s and {result.memory_bytes:,} bytes. The optimum "
        f"is 19,982,859. {result.message}"
    ]


def experiment(setup: SearchSetup) -> Section:
    found = {name: setup.instance(f"{name}.dat") for name in QAPLIB}
    cases = [(p, QAPLIB[name], 2 if p.n <= 42 else 10) for name, p in found.items() if p]
    cases += [(sso.Golomb(n), best, 10) for n, best in GOLOMB.items() if (n < 10) == setup.quick]
    compile_all({"problem": problem, "backend": setup.backend} for problem, _, _ in cases)
    parts: list[str | Table] = [
        f"On {setup.backend.device}, from {len(setup.seeds)} seeds. A run ends when it reaches the "
        "best known cost, which the search does not use in any other way.",
        Table(
            "quality", "Assignments and rulers", _COLUMNS, [_row(setup, *each) for each in cases]
        ),
        _perceptrons(setup),
        *_long_tour(setup),
    ]
    return Section("Quality", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
