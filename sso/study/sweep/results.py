"""Writes results.csv and the manifest, from the journals."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from sso.files import save
from sso.study.sweep.folder import MANIFEST, RESULTS, Folder
from sso.study.sweep.journal import FORMAT, VERSION
from sso.study.sweep.keywords import RESULT_COLUMNS
from sso.study.sweep.ledger import Ledger, Standing
from sso.study.sweep.plan import Plan
from sso.study.tables import csv_rows
from sso.version import __version__

OK, INFEASIBLE, NOT_FINITE, FAILED = STATUSES = "ok", "infeasible", "not finite", "failed"


class Run(NamedTuple):
    """A row of results.csv, after the settings."""

    run: int
    fun: float | None = None
    nfev: int | None = None
    seconds: float | None = None
    evals_to_target: int | None = None
    nit: int | None = None
    violation: float | None = None
    status: str = FAILED
    stopped_by: str | None = None
    device: str | None = None
    cell: str | None = None
    error: str | None = None


class Tally(NamedTuple):
    cells: Counter[str]  # finished, failed and pending
    runs: Counter[str]  # by status
    first_error: str | None


def runs_of(standing: Standing, ledger: Ledger) -> Iterator[Run]:
    for batch, runs in standing.finished:
        line = ledger.fields_of(batch)
        seconds = float(f"{line['seconds'] / line['runs']:.6g}")
        for run in runs:
            at = run - batch.runs.start
            fun, violation, reached = (line[n][at] for n in ("fun", "violation", "evals_to_target"))
            status = INFEASIBLE if violation != 0 else OK if math.isfinite(fun) else NOT_FINITE
            yield Run(
                run, fun, line["nfev"][at], seconds, None if math.isnan(reached) else int(reached),
                line["nit"][at], violation, status, line["stopped_by"][at], line["device"],
                line["cell"],
            )  # fmt: skip
    if standing.failure:
        line = ledger.fields_of(standing.failure)
        error = " ".join(line["error"].split())
        for runs in standing.missing:
            yield from (Run(run, cell=line["cell"], error=error) for run in runs)


def write_results(plan: Plan, folder: Folder) -> Tally:
    columns = plan.study.columns
    cells, statuses, first_error = Counter[str](), Counter[str](), None
    with csv_rows(folder.path / RESULTS) as write:
        write([*columns, *RESULT_COLUMNS])
        for cell, standing in plan.standings():
            cells[
                "failed" if standing.failure else "pending" if standing.missing else "finished"
            ] += 1
            labels = cell.branch.defaults | cell.labels
            settings = [labels.get(name) for name in columns]
            for run in runs_of(standing, plan.ledger):
                write([*settings, *run])
                statuses[run.status] += 1
                if run.error and not first_error:
                    first_error = f"{cell}: {run.error}"
    save(folder.path / MANIFEST, json.dumps(_manifest(plan, cells), indent=1) + "\n")
    return Tally(cells, statuses, first_error)


def _manifest(plan: Plan, cells: Counter[str]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "cuda-sso": __version__,
        "cells": dict(cells),
        "hardware": [{"backend": name, "device": device} for name, device in plan.ledger.machines],
        "sources": plan.sources,
        "kernels": plan.engines,
    }
