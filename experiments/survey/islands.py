"""Luong's 64 islands of 128 individuals on Weierstrass, by scheme and by dimension."""

import sys
from dataclasses import replace
from functools import partial

import sso
from experiments.reports import Setup, ratio
from experiments.survey.command import ALL_CORES, ONE_THREAD, Call, can_run, main, milliseconds, run
from sso.runtime.host import side_by_side
from sso.study.plots import Curve, log_log_grid
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

ISLANDS = sso.Islands(64, interval=10, topology="ring", emigrants=12)
ASYNCHRONOUS = replace(ISLANDS, asynchronous=True)
SCHEMES: dict[str, Call] = {
    "one thread": ONE_THREAD,
    "all cores": ALL_CORES,
    "evaluation on the GPU": {"backend": "cuda", "model": "naive"},
    "global memory": {"backend": "cuda", "form": "global"},
    "global, asynchronous": {"backend": "cuda", "form": "global", "swarms": ASYNCHRONOUS},
    "shared memory": {"backend": "cuda", "form": "shared"},
    "shared, asynchronous": {"backend": "cuda", "form": "shared", "swarms": ASYNCHRONOUS},
    "the default form": {"backend": "cuda"},
}


def fits(setup: Setup, call: Call) -> bool:
    try:
        return not can_run(setup, call) or bool(run(call, 0, generations=0))
    except sso.SettingError:
        if call.get("form") == "shared":
            return False
        raise


def experiment(setup: Setup) -> Section:
    dims, generations = ([3, 4], 10) if setup.quick else ([2, 10, 30, 100, 200], 100)
    job = {"objective": "weierstrass", "algorithm": sso.GA(128), "swarms": ISLANDS}
    calls = {
        (name, dim): {**job, "dim": dim, "generations": generations, **scheme}
        for name, scheme in SCHEMES.items()
        for dim in dims
    }
    fitting = side_by_side(partial(fits, setup, call) for call in calls.values())
    times = {
        key: milliseconds(setup, call)
        for (key, call), fit in zip(calls.items(), fitting, strict=True)
        if fit
    }
    speedups = {key: ratio(times["one thread", key[1]], each) for key, each in times.items()}

    def table(name: str, title: str, values: dict[tuple[str, int], float | None]) -> Table:
        rows: list[list[Cell]] = [
            [scheme, *(values.get((scheme, dim), "does not fit") for dim in dims)]
            for scheme in SCHEMES
        ]
        columns = [Column("Variables"), *(Column(str(dim), ",.2f") for dim in dims)]
        return Table(name, title, columns, rows)

    curves = {}
    for name in SCHEMES:
        if measured := {dim: each for dim in dims if (each := speedups.get((name, dim)))}:
            curves[name] = Curve(list(measured), list(measured.values()))
    parts: list[str | Table] = [
        f"The GA with its defaults does {generations} generations in float32. The islands form a "
        f"ring, and every {ISLANDS.interval} generations each one's best {ISLANDS.emigrants} "
        "replace the next one's worst. Luong's slides do not define their Weierstrass function, "
        "whose cost is quadratic; this is the survey's, which is linear.",
        table("islands_times", "Milliseconds of a whole call", times),
        table("islands_speedups", "Speedup over one thread", speedups),
    ]
    figure = log_log_grid({"Variables": curves}, "Speedup over one thread")
    return Section("Luong's islands", parts, figures={"islands": figure})


if __name__ == "__main__":
    sys.exit(main([experiment]))
