"""Puts a study's report together: summaries, ranks, tests and figures."""

import importlib.util
import warnings

from sso.study.report import Report, Section
from sso.study.sweep.folder import MANIFEST, REPORT, Folder
from sso.study.sweep.outcome import STATUSES, Counts
from sso.study.sweep.plan import Plan
from sso.study.sweep.report.charts import charts_section
from sso.study.sweep.report.statistics import (
    Groups,
    pairs_section,
    rank,
    ranks_section,
    summary_section,
)
from sso.version import __version__

_PREFACE = """\
A problem is an objective or an instance, with its size and data. A variant is an algorithm with its
settings. The runs of all seeds are pooled. Each table is in `tables/` as CSV and LaTeX."""


def write_report(plan: Plan, folder: Folder, counts: Counts) -> None:
    record = {
        "Cells": f"{len(plan.study):,}, of which {counts.cells['failed']:,} failed",
        "Runs": ", ".join(f"{counts.runs[status]:,} {status}" for status in STATUSES),
        "Hardware": "; ".join(f"{name} on {device}" for name, device in plan.index.machines),
        "Version": f"cuda-sso {__version__}, kernels {plan.kernels}; {MANIFEST} has each hash",
    }
    if plan.index.replays:
        record["Replayed"] = ". ".join(each["replay"]["summary"] for each in plan.index.replays)
    if counts.first_error:
        record["First failure"] = counts.first_error
    report = Report(folder.path / REPORT, "Study", _PREFACE, record, draws=False)
    groups = Groups(plan)
    ranking = rank(groups)
    sections = [summary_section(groups, folder.path / "raw" / "groups.csv"), ranks_section(ranking)]
    if ranking and ranking.medians:
        sections.append(pairs_section(groups, ranking))
        if importlib.util.find_spec("matplotlib"):
            sections.append(charts_section(plan, groups, ranking))
        else:
            sections.append(Section("Figures", ["They need matplotlib: `pip install matplotlib`."]))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # of a user's label
        for number, section in enumerate(sections, 1):
            report.add(section, still_to_come=len(sections) - number)
