"""The QAP's matrices in global, read-only and shared memory."""

import sys

import sso
from experiments.local_search.command import (
    SearchSetup,
    compile_all,
    evaluations_a_second,
    main,
    random_qap,
)
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

MEMORIES = ("global", "read-only", "shared")


def experiment(setup: SearchSetup) -> Section:
    shapes = (
        [(20, 1)] if setup.quick else [(n, pop) for n in (30, 60, 100, 150) for pop in (1, 1024)]
    )
    common = {"backend": setup.backend, "form": "block", "max_time": setup.seconds(0.2)}
    calls = {
        (n, pop, memory): {
            "problem": random_qap(n),
            "algorithm": sso.ILS(pop, steps=1000),
            "memory": memory,
            **common,
        }
        for n, pop in shapes
        for memory in MEMORIES
        if setup.has_gpu
    }
    compile_all(calls.values())
    rates = {key: evaluations_a_second(setup, call) for key, call in calls.items()}
    rows: list[list[Cell]] = [
        [*shape, *(rates.get((*shape, memory)) for memory in MEMORIES)] for shape in shapes
    ]
    columns = [Column("Facilities", "d"), Column("Searches", ",")]
    columns += [Column(memory.capitalize(), ".2e") for memory in MEMORIES]
    parts: list[str | Table] = [
        "Iterated tabu search on random instances, with a block for each search. The read-only "
        "cache is what the slides' texture memory has become. In all three, a search's own table "
        "and permuted distances lie in shared memory.",
        Table("memories", "Moves evaluated a second", columns, rows),
    ]
    return Section("Where the QAP's data lie", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
