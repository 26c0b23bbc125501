"""The paper's Table 4: tour lengths, and the time of a full 2-opt sweep."""

import math
import statistics
import sys

import numpy as np

import sso
from experiments.ants.command import main, median_off, percent_off
from experiments.ants.published import TABLE_4
from experiments.local_search.command import SearchSetup, random_tsp, run
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

_SWEEPS = sso.ACO(0, local_search="2-opt")
_STARTS = {"a random tour": 1, "16 at once": 16, "the nearest-neighbour tour": 0}


def _quality(setup: SearchSetup, name: str, problem: sso.Problem) -> list[Cell]:
    theirs, call = TABLE_4[name], {"problem": problem, "backend": setup.backend}
    limits = {"max_time": setup.seconds(10), "target": theirs.optimum}
    results = [run(call, seed, **limits) for seed in setup.seeds]
    plain = run(call, setup.seed, algorithm=_SWEEPS, **limits)
    lengths = (theirs.length, plain.fun, max(each.fun for each in results))
    paper, two_opt, worst = (percent_off(each, theirs.optimum, False) for each in lengths)
    took = statistics.median(each.seconds for each in results)
    return [name, theirs.optimum, paper, two_opt, median_off(results, theirs.optimum), worst, took]


def _seconds_for_a_sweep(setup: SearchSetup, problem: sso.Problem, random_tours: int) -> float:
    """With no random tours, it starts from the nearest-neighbour tour."""
    call = {"problem": problem, "algorithm": _SWEEPS, "backend": setup.backend}
    times = []
    for seed in setup.seeds:
        draw = np.random.default_rng(seed)
        x0 = [draw.permutation(problem.n) for _ in range(random_tours)] or problem.start()
        result = run(call, seed, x0=x0, max_time=setup.seconds(2))
        times.append(result.seconds / max(result.run_scans[0], 1))
    return float(statistics.median(times))


def _sweeps(setup: SearchSetup, name: str, problem: sso.Problem) -> list[Cell]:
    times = [_seconds_for_a_sweep(setup, problem, tours) for tours in _STARTS.values()]
    theirs = TABLE_4[name].microseconds if name in TABLE_4 else None
    return [name, theirs, 1e6 * times[0], *(math.comb(problem.n - 1, 2) / each for each in times)]


def experiment(setup: SearchSetup) -> Section:
    found = {name: setup.instance(f"{name}.tsp") for name in TABLE_4}
    problems = {name: problem for name, problem in found.items() if problem}
    swept = problems or {"random": random_tsp(30 if setup.quick else 4461)}
    percents = ("The paper", "2-opt alone", "Colony, median", "Colony, worst")
    of_quality = [Column("Problem"), Column("Optimum", ","), *(Column(k, ".2f") for k in percents)]
    of_sweeps = [Column("Problem"), Column("The paper, µs", "d"), Column("Ours, µs", ".1f")]
    of_sweeps += [Column(f"Moves a second, from {start}", ".2e") for start in _STARTS]
    parts: list[str | Table] = [
        f"On {setup.backend.device}, from {len(setup.seeds)} seeds. The default colony has "
        f"{setup.seconds(10):g} s, and ends at the optimum. 2-opt alone starts from the "
        "nearest-neighbour tour.",
        Table(
            "table4",
            "Percent above the optimum",
            [*of_quality, Column("Median seconds", ".3f")],
            [_quality(setup, *each) for each in problems.items()],
        ),
        "A sweep's time is that of a whole descent from a random tour, over its sweeps, so it "
        "includes making the move. A move counts once it is known whether it is the best, which a "
        "float32 bound mostly shows before its exact change does.",
        Table(
            "table4_sweeps",
            "Full 2-opt sweeps",
            of_sweeps,
            [_sweeps(setup, *each) for each in swept.items()],
        ),
    ]
    return Section("The paper's Table 4", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
