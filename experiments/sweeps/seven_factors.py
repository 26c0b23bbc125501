"""Runs the seven-factor design that the paper gave up, from a cold cache, and finds its effects."""

import csv
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import sso
from experiments.reports import Setup, Study
from sso.runtime.cache import FOLDER_VARIABLE
from sso.study.inputs import read_study_file
from sso.study.report import Section
from sso.study.statistics import Values
from sso.study.tables import Cell, Column, Table

FACTORS = ("block_size", "cw", "cp", "cg", "pop", "dim", "generations")
PREFACE = """\
An effect is the geometric mean at a factor's higher level over that at its lower one, so below 1
the higher level is better. The sweep's own results and report are in `study/`."""

Row = dict[str, str]


@dataclass(frozen=True)
class SweepSetup(Setup):
    out: Path


def settings_of(setup: SweepSetup) -> dict[str, Any]:
    settings = read_study_file(Path(__file__).with_suffix(".toml"))
    if setup.quick:
        settings |= {"objective": settings["objective"][:1], "runs": 3, "generations": [10, 20]}
    return settings | {"seed": setup.seed, "backend": setup.backend.name}


def log_effects(rows: Iterable[Row], factor: str, high: object, column: str) -> Values:
    """One for each run's index. Cells share their seed, so only those are independent."""
    logs: dict[tuple[int, bool], list[float]] = defaultdict(list)
    for row in rows:
        logs[int(row["run"]), row[factor] == str(high)].append(np.log(float(row[column])))
    runs = sorted({run for run, _ in logs})
    return np.array([np.mean(logs[run, True]) - np.mean(logs[run, False]) for run in runs])


def effect_tables(rows: list[Row], settings: dict[str, Any]) -> list[Table]:
    overall: list[list[Cell]] = []
    by_function: list[list[Cell]] = [[name] for name in settings["objective"]]
    for factor in FACTORS:
        low, high = settings[factor]
        logs = log_effects(rows, factor, high, "fun")
        margin = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
        on_value = np.exp(logs.mean() + np.array([0, -margin, margin])).tolist()
        on_time = float(np.exp(log_effects(rows, factor, high, "seconds").mean()))
        overall.append([factor, f"{low} to {high}", *on_value, on_time])
        for cells in by_function:
            own = (row for row in rows if row["objective"] == cells[0])
            cells.append(float(np.exp(log_effects(own, factor, high, "fun").mean())))
    numbers = ("Final value", "95% interval, from", "to", "Time")
    columns = [Column("Factor"), Column("Levels"), *(Column(name, ".3f") for name in numbers)]
    each = [Column("Function"), *(Column(factor, ".3f") for factor in FACTORS)]
    return [
        Table("main_effects", "Main effects over all functions", columns, overall),
        Table("effects_by_function", "Main effects on the final value", each, by_function),
    ]


def experiment(setup: SweepSetup) -> Section:
    settings, folder = settings_of(setup), setup.out / "study"
    with tempfile.TemporaryDirectory() as cache:
        if not setup.quick:
            os.environ[FOLDER_VARIABLE] = cache
        started = time.perf_counter()
        found = sso.sweep(settings, folder, report=not setup.quick, progress=True)
        seconds = time.perf_counter() - started
    if found.failed:
        raise sso.StudyError(f"{found.failed} cells failed, the first with {found.first_error}")
    with (folder / "results.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    text = (
        f"The sweep computed {found.computed:,} of its {found.cells:,} cells in {seconds:.1f} s, "
        f"compiles and report included. All {found.runs:,} runs took "
        f"{sum(float(row['seconds']) for row in rows):.1f} s themselves."
    )
    return Section("Seven factors", [text, *effect_tables(rows, settings)])


if __name__ == "__main__":
    sys.exit(Study("The paper's abandoned design", PREFACE, SweepSetup).main([experiment]))
