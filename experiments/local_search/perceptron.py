"""Luong's table: tabu search on the permuted perceptron, at three Hamming distances."""

import math
import sys

import numpy as np

import sso
from experiments.local_search.command import Call, SearchSetup, compile_all, main, run
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

SIZES = ((73, 73), (81, 81), (101, 101), (101, 117))
# For each distance and size, the slides' mean cost, runs solved of 50, and seconds on a GTX 280.
PUBLISHED = {
    1: ((9.8, 11, 9), (11.3, 4, 13), (20.7, 0, 33), (16.8, 0, 57)),
    2: ((15.5, 22, 10), (16.2, 17, 16), (13.1, 13, 44), (12.7, 0, 105)),
    3: ((2.5, 39, 50), (3.2, 33, 146), (5.8, 22, 955), (7.1, 3, 3551)),
}
MOST_EVALUATIONS = 2 * 10**9  # in a run; it shortens the cells of distance 3

INSTANCES, RUNS = 10, 5  # instances differ far more than the runs on one do

_STEPS_AT_ONCE = 1000


def _iterations(setup: SearchSetup, distance: int, n: int) -> int:
    return 20 if setup.quick else min(math.comb(n, 3), MOST_EVALUATIONS // math.comb(n, distance))


def _call(setup: SearchSetup, distance: int, size: tuple[int, int]) -> Call:
    moves, iterations = math.comb(size[1], distance), _iterations(setup, distance, size[1])
    return {
        "problem": sso.Perceptron.generate(*size),
        "algorithm": sso.Tabu(1, steps=_STEPS_AT_ONCE, neighbourhood=f"flip-{distance}", restart=0),
        "runs": RUNS,
        # Each generation also counts its start.
        "max_evals": iterations * moves + math.ceil(iterations / _STEPS_AT_ONCE) + 1,
        "backend": setup.backend,
    }


def experiment(setup: SearchSetup) -> Section:
    cells = [(distance, size) for distance in PUBLISHED for size in SIZES]
    calls = {cell: _call(setup, *cell) for cell in (cells[:1] if setup.quick else cells)}
    compile_all(calls.values())
    rows: list[list[Cell]] = []
    for (distance, size), call in calls.items():
        problems = (sso.Perceptron.generate(*size, index) for index in range(INSTANCES))
        results = [run(call, setup.seed, problem=problem) for problem in problems]
        costs = np.concatenate([each.run_fun for each in results])
        scanned = np.concatenate([each.run_nfev - each.run_nit - 1 for each in results])
        iterations = (scanned // math.comb(size[1], distance)).mean()
        share = _iterations(setup, distance, size[1]) / math.comb(size[1], 3)
        found = [costs.mean(), int((costs == 0).sum()), sum(each.seconds for each in results)]
        theirs = PUBLISHED[distance][SIZES.index(size)]
        rows.append([distance, "{} x {}".format(*size), share, iterations, *found, *theirs])
    columns = [
        *(
            Column("Distance", "d"),
            Column("Size"),
            Column("Share of the slides' iterations", ".0%"),
        ),
        *(Column("Mean iterations", ",.0f"), Column("Mean cost", ".1f"), Column("Solved", "d")),
        *(Column("Seconds, all runs", ".2f"), Column("Slides: mean cost", ".1f")),
        *(Column("Slides: solved", "d"), Column("Slides: seconds a run", ",d")),
    ]
    parts: list[str | Table] = [
        f"Each cell has {RUNS} runs on each of {INSTANCES} instances. A run is one tabu "
        "search with no restart, for at most n(n - 1)(n - 2)/6 iterations, and at most "
        f"{MOST_EVALUATIONS:.0e} evaluations. The slides give neither their instances nor the "
        "weights of their cost, so only the trends can be compared.",
        Table("perceptron", "Tabu search on the permuted perceptron", columns, rows),
    ]
    return Section("The perceptron at three distances", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
