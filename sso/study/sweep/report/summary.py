"""A row of statistics for each group."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sso.study.report import Section
from sso.study.sweep.report.groups import Group
from sso.study.sweep.results import FAILED, INFEASIBLE, NOT_FINITE
from sso.study.tables import Cell, Column, Table, csv_rows

MOST_ROWS_SHOWN = 200

_COUNTED = (INFEASIBLE, NOT_FINITE, FAILED)
_COLUMNS = [
    *map(Column, ("Problem", "Variant")),
    *(Column(name.capitalize(), ",d") for name in ("runs", *_COUNTED)),
    *(Column(name, ".8g") for name in ("Best", "Median", "Mean", "Worst")),
    *(Column(name, ".3g") for name in ("Deviation", "Seconds for a run")),
    *(Column(name, ",.0f") for name in ("Reached the target", "Median evaluations to it")),
]


def summary_section(groups: Iterable[Group], path: Path) -> Section:
    """The file at `path` gets every row."""
    shown: list[list[Cell]] = []
    count = 0
    with csv_rows(path) as write:
        write(column.name for column in _COLUMNS)
        for count, row in enumerate(map(_row, groups), 1):
            write(row)
            shown += [row] * (count <= MOST_ROWS_SHOWN)

    has_targets = any(row[-2] is not None for row in shown)
    width = len(_COLUMNS) - 2 * (not has_targets)
    rows = [["" if cell is None else cell for cell in row[:width]] for row in shown]
    title = "Final values" + f", the first {len(rows)} of {count:,} rows" * (count > len(rows))
    text_below = (
        "The statistics are of the runs that are feasible and finite; the others are only counted. "
        f"The deviation is the sample's. `{path.parent.name}/{path.name}` has every row."
    )
    return Section("Summary", [Table("summary", title, _COLUMNS[:width], rows), text_below])


def _row(group: Group) -> list[Cell]:
    values, reached = group.values, group.reached
    statistics: list[Cell] = [None] * 5
    if len(values):
        best, worst = (values.min(), values.max())[:: -1 if group.maximize else 1]
        with np.errstate(over="ignore", invalid="ignore"):
            statistics = [*map(float, (best, np.median(values), values.mean(), worst))]
            statistics.append(float(values.std(ddof=1)) if len(values) > 1 else None)
    return [
        *(group.problem, group.variant, group.statuses.total()),
        *(group.statuses[status] for status in _COUNTED),
        *statistics,
        group.seconds / group.ended if group.ended else None,
        None if reached is None else len(reached),
        None if reached is None or not len(reached) else float(np.median(reached)),
    ]
