"""Whether the default copes with every family of QAPLIB, on all the instances in --data."""

import statistics
import sys
import warnings
from collections.abc import Iterator

import sso
from experiments.local_search.command import SearchSetup, compile_all, main, run
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table


def _solved_instances(setup: SearchSetup, largest: int) -> Iterator[tuple[sso.Problem, int]]:
    """Those with a solution file, and its cost."""
    for path in sorted(setup.data.rglob("*.sln")) if setup.data else []:
        problem = setup.instance(f"{path.stem}.dat")
        if problem and problem.n <= largest:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # kra32.sln lists a wrong cost
                best = problem.cost(sso.load_solution(problem, path))
            yield problem, best


def experiment(setup: SearchSetup) -> Section:
    largest, percent, seconds = (42, 0, 2.0) if setup.has_gpu else (64, 2, 1.5)
    cases = list(_solved_instances(setup, largest))
    call = {"backend": setup.backend, "max_time": setup.seconds(seconds)}
    compile_all({**call, "problem": problem} for problem, _ in cases)
    rows: list[list[Cell]] = []
    for problem, best in cases:
        target = best * (100 + percent) // 100
        results = [run(call, seed, problem=problem, target=target) for seed in setup.seeds]
        took = [each.seconds for each in results]
        missed = sum(each.fun > target for each in results)
        rows.append([problem.name, missed, statistics.median(took), max(took)])
    rows.sort(key=lambda row: -float(row[2] or 0))
    columns = [Column("Problem"), Column("Seeds that missed", "d")]
    columns += [Column("Median seconds", ".3f"), Column("Most seconds", ".3f")]
    parts: list[str | Table] = [
        f"{len(cases)} instances of up to {largest} facilities, on {setup.backend.device}. Each "
        f"run has {call['max_time']} s to come within {percent}% of its solution file's cost.",
        Table("families", "The slowest first", columns, rows),
    ]
    return Section("All families of QAPLIB", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
