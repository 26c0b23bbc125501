"""How many 2-opt moves a thread should take on long tours."""

import math
import sys
from functools import partial

import sso
from experiments.local_search.command import SearchSetup, evaluations_a_second, main, random_tsp
from experiments.local_search.scans import microseconds_of, scans_of
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

SHARES = (1, 16, 256, 4096, 65536)  # moves for each thread


def experiment(setup: SearchSetup) -> Section:
    rows: list[list[Cell]] = []
    for n in [300] if setup.quick else [1000, 4000, 16000, 100_000]:
        problem = random_tsp(n)
        with scans_of(problem, "2-opt", setup.backend, lists_all=False) as scans:
            times = microseconds_of([partial(scans.device_picks, share) for share in SHARES])
        call = {
            "problem": problem,
            "algorithm": sso.Tabu(1),
            "x0": problem.space.first(),
            "backend": setup.backend,
            "max_time": setup.seconds(0.3),
            "form": "card" if setup.has_gpu else None,
        }
        in_solve = 1e6 * math.comb(n - 1, 2) / evaluations_a_second(setup, call)
        rows.append([n, scans.moves, *times, in_solve])
    columns = [Column("Cities", ","), Column("Moves", ",")]
    columns += [Column(f"{share:,} a thread", ",.0f") for share in SHARES]
    parts: list[str | Table] = [
        f"One scan of a random tour on {setup.backend.device}, by as many blocks of 256 threads as "
        "it takes. The last column is a whole tabu step of `solve`, which keeps one block on each "
        "multiprocessor, whatever the size.",
        Table(
            "thread_control", "Microseconds for a scan", [*columns, Column("solve", ",.0f")], rows
        ),
    ]
    return Section("Thread control", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
