"""Neighbours made on the host or on the device, and the best one picked on either."""

import sys

import sso
from experiments.local_search.command import SearchSetup, main
from experiments.local_search.scans import microseconds_of, scans_of
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table


def experiment(setup: SearchSetup) -> Section:
    rows: list[list[Cell]] = []
    for size in [(73, 73)] if setup.quick else [(73, 73), (101, 117), (101, 401), (101, 1001)]:
        problem = sso.Perceptron.generate(*size)
        with scans_of(problem, "flip-2", setup.backend, lists_all=True) as scans:
            made, listed, reduced = microseconds_of(
                [scans.host_makes_neighbours, scans.host_picks, scans.device_picks]
            )
        rows.append(
            [problem.name, scans.moves, made, listed, reduced, made / listed, listed / reduced]
        )
    columns = [
        *(Column("Problem"), Column("Moves", ","), Column("Host makes and picks", ",.0f")),
        *(Column("Device makes, host picks", ",.0f"), Column("Device makes and picks", ",.0f")),
        *(Column("Gain of making", ".1f"), Column("Gain of picking", ".2f")),
    ]
    parts: list[str | Table] = [
        f"One scan at Hamming distance 2, with a thread for each move, on {setup.backend.device}. "
        "The host makes whole neighbours in NumPy, at a byte for each bit. All three variants pick "
        "the same move.",
        Table("transfers", "Microseconds for a scan", columns, rows),
    ]
    return Section("What crosses the bus", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
