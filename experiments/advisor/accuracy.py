"""Predicted beside measured times, on random jobs at sizes that no calibration times."""

import itertools
import math
import statistics
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import sso
from experiments.advisor.command import AdvisorSetup, main
from sso.checks import whole_number
from sso.continuous.algorithms import ALGORITHMS
from sso.continuous.mappings.known_answers import COSTS
from sso.result import Record
from sso.runtime.host import side_by_side
from sso.study.advisor.calibrate import GRID
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

POPS, DIMS, GENERATIONS = (8, 200_000), (2, 1000), (10, 3000)
MOST_WORK = 10**8  # in light variables, so that one thread takes well under a second
NEAR_ENOUGH = 1.1

Job = dict[str, Any]


def configurations(setup: AdvisorSetup) -> Iterator[Job]:
    """Sizes are log-uniform. Generations are cut to the most work, and the kinds take turns."""
    rng, most_work = np.random.default_rng(setup.seed), MOST_WORK // (100 if setup.quick else 1)
    for kind in itertools.cycle(setup.kinds[:1] if setup.quick else setup.kinds):
        name, cost = kind.split(":")
        while True:
            pop, dim, generations = (
                round(math.exp(rng.uniform(*np.log(ends)))) for ends in (POPS, DIMS, GENERATIONS)
            )
            work = pop * (dim + 8) * (1 + dim / 8 if cost == "quadratic" else 1)
            generations = min(generations, int(most_work / work))
            if generations >= GENERATIONS[0] and pop not in GRID.pops and dim not in GRID.dims:
                break
        algorithm = ALGORITHMS[name](pop)
        yield {
            "objective": COSTS[cost],
            "algorithm": algorithm,
            "dim": dim,
            "generations": generations,
        }


def error_of(row: Record) -> float:
    return float(abs(row.seconds / row.measured - 1))


def loss_of(advice: sso.Advice) -> float:
    """The recommended mapping's measured time, over the least."""
    return float(advice.mappings[0].measured / min(row.measured for row in advice.mappings))


def family_of(row: Record) -> str:
    if "fused" in row.places:
        return str(row.mapping)
    places = set(row.places.values())
    if len(places) == 1:
        return f"all on {places.pop()}"
    return "mixed, with the GPU" if row.uses_gpu else "mixed, on the CPU"


def summary(found: list[sso.Advice]) -> Table:
    rows = [row for advice in found for row in advice.mappings]
    groups = {"every mapping": rows, "the recommended one": [each.mappings[0] for each in found]}
    for row in rows:
        groups.setdefault(family_of(row), []).append(row)
    cells: list[list[Cell]] = [
        [name, len(group), *map(float, np.quantile(list(map(error_of, group)), [0.5, 0.9]))]
        for name, group in groups.items()
    ]
    columns = [Column("Mappings"), Column("Timed", ",d")]
    columns += [Column("Median error", ".1%"), Column("90th percentile", ".1%")]
    return Table("accuracy", "Error of the predicted time", columns, cells)


def experiment(setup: AdvisorSetup) -> Section:
    count = 2 if setup.quick else whole_number("configurations", setup.configurations, 1)
    jobs = list(itertools.islice(configurations(setup), count))
    compiled = ["fused=cores", *(["fused=gpu", "gpu"] if setup.has_gpu else ["cores"])]
    side_by_side(
        partial(setup.run, at, **job | {"generations": 0}) for job in jobs for at in compiled
    )
    # Kind by kind, so that each calibration is fresh.
    jobs.sort(key=lambda job: (job["algorithm"].name, job["objective"]))
    found = [setup.advise(**job, verify=True) for job in jobs]
    return section_of(found)


def section_of(found: list[sso.Advice]) -> Section:
    def job_cells(advice: sso.Advice) -> list[Cell]:
        sizes = advice.population, advice.dim, advice.generations
        return [advice.algorithm["name"], advice.objective, *sizes]

    job_columns = [Column("Algorithm"), Column("Cost")]
    job_columns += [Column(name, ",d") for name in ("Population", "Variables", "Generations")]
    shown = {"Recommended": "", "Predicted ms": ".3g", "Measured ms": ".3g"}
    shown |= {"Over the fastest": ".2f", "Median error of all": ".0%"}
    each_job: list[list[Cell]] = [
        [
            *job_cells(advice),
            *(advice.mapping, 1e3 * advice.mappings[0].seconds, 1e3 * advice.mappings[0].measured),
            *(loss_of(advice), statistics.median(map(error_of, advice.mappings))),
        ]
        for advice in found
    ]
    fields = ("mapping", "seconds", "spread", "measured", "same_bits")
    raw = [[*job_cells(a), *(row[name] for name in fields)] for a in found for row in a.mappings]
    near = sum(loss_of(advice) <= NEAR_ENOUGH for advice in found)
    differing = sum(row.same_bits is False for advice in found for row in advice.mappings)
    text = (
        f"The recommended mapping is within {NEAR_ENOUGH - 1:.0%} of the fastest in {near} of "
        f"{len(found)} jobs. {differing} of {len(raw)} runs gave other bits than the job's first."
    )
    columns = [*job_columns, *itertools.starmap(Column, shown.items())]
    return Section(
        "Accuracy",
        [summary(found), text, Table("accuracy_by_job", "Each job", columns, each_job)],
        raw=[Table("accuracy", "every mapping", [*job_columns, *map(Column, fields)], raw)],
    )


if __name__ == "__main__":
    sys.exit(main([experiment]))
