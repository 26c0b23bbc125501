"""The paper's Tables 1 and 2 and Figures 3 to 5: its GA on its two test functions."""

import statistics
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sso
from experiments import EXPERIMENT_KERNELS
from experiments.advisor.command import AdvisorSetup, main
from experiments.noise import beyond_noise
from experiments.timing import timed_calls
from sso.result import HISTORY_CAPACITY
from sso.study.claims import Claim
from sso.study.plots import Curve, log_log_grid
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

FUNCTIONS = {
    "linear": EXPERIMENT_KERNELS / "neighbour_distances.cu",
    "quadratic": EXPERIMENT_KERNELS / "double_sum.cu",
}
# Our copy of the paper lacks its figures, and so its sizes.
DIMS = {"linear": 100, "quadratic": 50}
POPS = (10, 50, 150, 450, 1500)
GENERATIONS_FOR_MIXED = 50
CLEAR_LEAD = 1.05

SOURCES = ("Predicted from the class", "Predicted from the function", "Measured")
# The paper's benchmarked and real speedups.
PUBLISHED = {
    2000: {
        "cores, at best": ("4.5 to 6.5", "6.5 to 7.2"),
        "cores, at worst": ("3.0 to 4.8", "4.0 to 7.2"),
        "gpu": ("5.2 to 5.8", "6.5 to 7.2"),
    },
    8000: {
        "cores, at best": ("5.5 to 6.6", "6.8 to 7.1"),
        "cores, at worst": ("4.9 to 5.2", "4.5 to 6.5"),
        "gpu": ("6.8 to 7.2", "7.5 to 8.2"),
    },
}


class Span(NamedTuple):
    least: float
    usual: float
    most: float


Series = dict[str, dict[str, list[Span]]]  # by source and by mapping, for each population


def job_of(cost: str, pop: int, generations: int) -> dict[str, Any]:
    algorithm = sso.GA(pop, "tournament", "one-point", "all")
    return {
        "objective": FUNCTIONS[cost],
        "dim": DIMS[cost],
        "algorithm": algorithm,
        "generations": generations,
    }


def name_of(places: dict[str, str]) -> str | None:
    """None for a mixed mapping."""
    place, *others = set(places.values())
    return None if others else f"fused={place}" if "fused" in places else place


def measured(setup: AdvisorSetup, mapping: str, job: dict[str, Any]) -> Span:
    setup.run(mapping, **job | {"generations": min(job["generations"], HISTORY_CAPACITY)})
    times = [each for each, _ in timed_calls(lambda _: setup.run(mapping, **job), setup.repeats)]
    return Span(min(times), statistics.median(times), max(times))


def series_of(setup: AdvisorSetup, cost: str, pops: Sequence[int], generations: int) -> Series:
    series: Series = {source: {} for source in SOURCES}
    for pop in pops:
        job = job_of(cost, pop, generations)
        for source, objective in zip(SOURCES, (cost, job["objective"]), strict=False):
            for row in setup.advise(**job | {"objective": objective}).mappings:
                if name := name_of(row.places):
                    span = Span(row.seconds - row.spread, row.seconds, row.seconds + row.spread)
                    series[source].setdefault(name, []).append(span)
        for name in series[SOURCES[0]]:
            series["Measured"].setdefault(name, []).append(measured(setup, name, job))
    return series


def speedups(times: dict[str, list[Span]], name: str, field: str = "usual") -> list[float]:
    pairs = zip(times["thread"], times[name], strict=True)
    return [alone.usual / getattr(span, field) for alone, span in pairs]


def speedup_table(number: int, series: Series, published: int, generations: int) -> Table:
    lines = [("cores, at best", "cores", "least"), ("cores, at worst", "cores", "most")]
    lines += [(name, name, "usual") for name in ("gpu", "fused=cores", "fused=gpu")]
    rows: list[list[Cell]] = []
    for label, name, field in lines:
        found = (
            speedups(times, name, field) if name in times else None for times in series.values()
        )
        ranges = [each and f"{min(each):.3g} to {max(each):.3g}" for each in found]
        rows.append(
            [label, *PUBLISHED[published].get(label, ("", "")), *(r or None for r in ranges)]
        )
    names = ("Mapping", "Paper, benchmarked", "Paper, real", *SOURCES)
    title = f"Table {number}: speedup over one thread, {generations:,} generations, linear function"
    return Table(f"table{number}", title, [*map(Column, names)], rows)


def figure(
    series: Series, pops: Sequence[int], label: str, values: Callable[..., list[float]]
) -> Any:
    panels = {
        f"Population. {source}": {name: Curve(pops, values(times, name)) for name in sorted(times)}
        for source, times in series.items()
    }
    return log_log_grid(panels, label)


def seconds(times: dict[str, list[Span]], name: str) -> list[float]:
    return [span.usual for span in times[name]]


def mixed_claim(timings: dict[tuple[str, int, str], list[float]], has_gpu: bool) -> Claim:
    times = {key: statistics.median(calls) for key, calls in timings.items()}
    jobs = {key[:2] for key in times}
    wins = {
        kind: sum(times[(*job, "mixed")] * CLEAR_LEAD < times[(*job, kind)] for job in jobs)
        for kind in ("uniform", "fused")
    }
    return Claim(
        "A mixed mapping does not beat the best that keeps to one place.",
        f"No mixed mapping is {CLEAR_LEAD - 1:.0%} faster than that, at any size.",
        wins["uniform"] == 0 if has_gpu else None,
        f"One wins in {wins['uniform']} of {len(jobs)} jobs, and beats the fused engine in "
        f"{wins['fused']}{'' if has_gpu else ', among the CPU mappings'}.",
    )


def mixed_table(setup: AdvisorSetup, pops: Sequence[int]) -> tuple[Table, Claim]:
    rows: list[list[Cell]] = []
    timings: dict[tuple[str, int, str], list[float]] = {}
    for cost, pop in ((cost, pop) for cost in FUNCTIONS for pop in pops):
        job = job_of(cost, pop, GENERATIONS_FOR_MIXED)
        found = setup.advise(**job, verify=True).mappings
        groups = {
            "mixed": [row for row in found if name_of(row.places) is None],
            "uniform": [row for row in found if name_of(row.places) and "fused" not in row.places],
            "fused": [row for row in found if "fused" in row.places],
        }
        best = {kind: min(each, key=lambda row: row.measured) for kind, each in groups.items()}
        # Timed again in turn, since the least of many times is partly luck.
        rounds = [
            [measured(setup, row.mapping, job).usual for row in best.values()]
            for _ in range(setup.repeats)
        ]
        for kind, calls in zip(best, zip(*rounds, strict=True), strict=True):
            timings[cost, pop, kind] = list(calls)
        times = [statistics.median(timings[cost, pop, kind]) for kind in best]
        rows.append([cost, pop, best["mixed"].mapping, *(1e3 * each for each in times)])
    columns = [Column("Function"), Column("Population", ",d"), Column("Best mixed mapping")]
    columns += [Column(name, ".3g") for name in ("Its ms", "Best at one place", "Best fused")]
    (claim,) = beyond_noise(lambda each: [mixed_claim(each, setup.has_gpu)], timings)
    title = f"Measured times of {GENERATIONS_FOR_MIXED} generations"
    return Table("mixed", title, columns, rows), claim


def gpu_wins_from(series: Series, pops: Sequence[int]) -> Table:
    rows: list[list[Cell]] = [["Paper, benchmarked", "1,500"], ["Paper, real", "450"]]
    for source, times in series.items():
        if "gpu" not in times:
            rows.append([source, None])
            continue
        on_cpu = map(min, seconds(times, "thread"), seconds(times, "cores"))
        won = (
            pop
            for pop, gpu, cpu in zip(pops, seconds(times, "gpu"), on_cpu, strict=True)
            if gpu < cpu
        )
        rows.append([source, next((f"{pop:,}" for pop in won), "never")])
    title = "The least of our populations at which all on the GPU wins, quadratic function"
    return Table("gpu_wins_from", title, [Column("Source"), Column("Population")], rows)


def experiment(setup: AdvisorSetup) -> Section:
    pops, fewer = (POPS[:2], 100) if setup.quick else (POPS, 1)
    runs = {"table1": ("linear", 2000), "table2": ("linear", 8000), "figure4": ("quadratic", 1000)}
    found = {name: series_of(setup, cost, pops, n // fewer) for name, (cost, n) in runs.items()}
    tables = [
        speedup_table(number, found[f"table{number}"], generations, generations // fewer)
        for number, generations in enumerate(PUBLISHED, start=1)
    ]
    mixed, claim = mixed_table(setup, pops)
    raw: list[list[Cell]] = [
        [runs[run][0], runs[run][1] // fewer, source, name, pop, *span]
        for run, series in found.items()
        for source, times in series.items()
        for name, spans in times.items()
        for pop, span in zip(pops, spans, strict=True)
    ]
    names = ("function", "generations", "source", "mapping", "population", *Span._fields)
    text = (
        "The GA has one-point crossover, mutation of all genes and tournaments. The linear "
        f"function has {DIMS['linear']} variables and the quadratic one {DIMS['quadratic']}. "
        f"Ranges are over populations from {pops[0]} to {pops[-1]:,}. The paper had six cores and "
        "a GTX 580."
    )
    return Section(
        "The paper's evaluation",
        [text, *tables, gpu_wins_from(found["figure4"], pops), mixed],
        claims=[claim],
        figures={
            "figure3": figure(found["table1"], pops, "Seconds, linear function", seconds),
            "figure4": figure(found["figure4"], pops, "Seconds, quadratic function", seconds),
            "figure5": figure(found["figure4"], pops, "Speedup, quadratic function", speedups),
        },
        raw=[Table("paper", "every time in seconds", [*map(Column, names)], raw)],
    )


if __name__ == "__main__":
    sys.exit(main([experiment]))
