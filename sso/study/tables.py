"""One table, written as Markdown, CSV or LaTeX. Text stays text in each."""

import csv
import io
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sso.errors import SettingError

NOT_MEASURED = "not measured"

Cell = str | int | float | None  # None is a value that was not measured

_LATEX_ESCAPES = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*"},  # after \\, these would begin an argument
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_LONGEST_UNWRAPPED_TEXT = 36


class Column(NamedTuple):
    name: str
    format: str = ""  # for numbers, as `format` takes it; CSV keeps every digit


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]

    def __post_init__(self) -> None:
        for number, row in enumerate(self.rows):
            if len(row) != len(self.columns):
                raise SettingError(
                    f"row {number} of {self.name} has {len(row)} cells, not {len(self.columns)}"
                )

    def markdown(self) -> str:
        header, *body = ([markdown_text(text) for text in row] for row in self._shown())
        rule = ["--:" if column.format else "---" for column in self.columns]
        return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])

    def csv(self) -> str:
        text = io.StringIO()
        rows = [[column.name for column in self.columns], *self.rows]
        csv.writer(text).writerows([map(_csv_cell, row) for row in rows])
        return text.getvalue()

    def latex(self) -> str:
        """A `table` environment, which needs the booktabs package."""
        shown = self._shown()
        wrapped = [
            any(len(row[place]) > _LONGEST_UNWRAPPED_TEXT for row in shown[1:])
            for place in range(len(self.columns))
        ]
        kinds = "".join(
            f"p{{{0.6 / sum(wrapped):.2f}\\linewidth}}" if wraps else "r" if column.format else "l"
            for column, wraps in zip(self.columns, wrapped, strict=True)
        )
        header = " & ".join(_latex_heading(column) for column in self.columns)
        body = [" & ".join(map(_latex_text, row)) + r" \\" for row in shown[1:]]
        lines = [
            *(r"\begin{table}", r"\centering\footnotesize"),
            rf"\caption{{{_latex_text(self.title)}}}",
            rf"\begin{{tabular}}{{{kinds}}}",
            *(r"\toprule", header + r" \\", r"\midrule", *body, r"\bottomrule"),
            *(r"\end{tabular}", r"\end{table}"),
        ]
        return "\n".join(lines) + "\n"

    def _shown(self) -> list[list[str]]:
        body = [list(map(_shown_cell, row, self.columns)) for row in self.rows]
        return [[column.name for column in self.columns], *body]


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """For a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_|<&~$]|\](?=[(\[]))", r"\\\1", " ".join(text.split()))


def _shown_cell(cell: Cell, column: Column) -> str:
    if cell is None:
        return NOT_MEASURED
    return cell if isinstance(cell, str) else format(cell, column.format)


def _csv_cell(cell: Cell) -> Cell:
    if cell is None:
        return NOT_MEASURED
    # A spreadsheet would run such text as a formula.
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_ESCAPES)


def _latex_heading(column: Column) -> str:
    """Broken into short lines, so that headings do not make a table of numbers wide."""
    lines = [_latex_text(line) for line in textwrap.wrap(column.name, 12, break_long_words=False)]
    if len(lines) < 2:
        return "".join(lines)
    return rf"\shortstack[{'r' if column.format else 'l'}]{{" + r"\\".join(lines) + "}"
