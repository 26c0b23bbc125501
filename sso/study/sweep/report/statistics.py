"""The report's tables: a summary of each group of runs, ranks and pairwise tests."""

import itertools
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from sso.study.report import Section
from sso.study.statistics import Values, friedman, mann_whitney
from sso.study.sweep.factors import (
    MAIN_FACTORS,
    OF_BOOKKEEPING,
    OF_REPEATS,
    OF_THE_PROBLEM,
    as_text,
    canonical,
)
from sso.study.sweep.journal import Coverage
from sso.study.sweep.outcome import FAILED, INFEASIBLE, NOT_FINITE, OK, runs_of
from sso.study.sweep.plan import Plan
from sso.study.sweep.study import Branch, Cell
from sso.study.tables import Cell as TableCell
from sso.study.tables import Column, Table, csv_rows

MOST_ROWS_SHOWN = 200

_COUNTED = (INFEASIBLE, NOT_FINITE, FAILED)
_COLUMNS = [
    *map(Column, ("Problem", "Variant")),
    *(Column(name.capitalize(), ",d") for name in ("runs", *_COUNTED)),
    *(Column(name, ".8g") for name in ("Best", "Median", "Mean", "Worst")),
    *(Column(name, ".3g") for name in ("Deviation", "Seconds for a run")),
    *(Column(name, ",.0f") for name in ("Reached the target", "Median evaluations to it")),
]

MOST_GROUPS = 10_000
MOST_VARIANTS_TESTED = 8
MOST_PROBLEMS_TESTED = 50

_MOST_RUNS_TESTED = 5000
_LEVEL = 0.05


class Group(NamedTuple):
    """The runs of one variant on one problem, with seeds pooled."""

    problem: str
    variant: str
    maximize: bool
    statuses: Counter[str]
    values: Values  # of the runs that are ok
    seconds: float  # of all runs
    reached: Values | None  # evaluations of the runs that met the target, if there is one

    @property
    def ended(self) -> int:
        """Runs that gave a result, good or not."""
        return self.statuses.total() - self.statuses[FAILED]

    @property
    def scores(self) -> Values:
        """Lower is better. A run that is infeasible or not finite is the worst."""
        worst = np.full(self.ended - len(self.values), math.inf)
        return np.concatenate([-self.values if self.maximize else self.values, worst])


class Groups:
    """They are read from the journals one at a time."""

    def __init__(self, plan: Plan) -> None:
        self._plan, query = plan, plan.index.query
        problem, variant = _naming_settings(plan)
        query("drop table if exists members")
        query("create table members (problem, variant, key, first, stop, targeted)")
        for cell in plan.cells():
            names = _name(cell, problem), _name(cell, variant)
            runs, targeted = (cell.runs.start, cell.runs.stop), cell.value("target") is not None
            query(
                "insert into members values (?, ?, ?, ?, ?, ?)", *names, cell.key, *runs, targeted
            )
        query("create index by_group on members (problem, variant)")

    def __iter__(self) -> Iterator[Group]:
        names = "select problem, variant from members group by problem, variant order by min(rowid)"
        return (self.group(*each) for each in self._plan.index.query(names))

    def count(self, column: str) -> int:
        """Of problems, or of variants."""
        statement = f"select count(distinct {column}) from members"
        return int(self._plan.index.query(statement).fetchone()[0])

    def coverages(self, problem: str, variant: str) -> Iterator[tuple[Coverage, bool]]:
        index = self._plan.index
        members = "select key, first, stop, targeted from members where problem = ? and variant = ?"
        for key, first, stop, targeted in index.query(members, problem, variant):
            yield index.coverage(key, range(first, stop)), targeted

    def group(self, problem: str, variant: str) -> Group:
        index, statuses = self._plan.index, Counter[str]()
        values, reached, seconds, maximize, targeted = array("d"), array("d"), 0.0, None, False
        for coverage, targeted in self.coverages(problem, variant):  # noqa: B007
            if maximize is None and coverage.finished:
                maximize = index.fields_of(coverage.finished[0][0])["maximize"]
            for run in runs_of(coverage, index):
                statuses[run.status] += 1
                seconds += run.seconds or 0
                if run.status == OK and run.fun is not None:
                    values.append(run.fun)
                if run.evals_to_target is not None:
                    reached.append(run.evals_to_target)
        found = np.frombuffer(values), seconds, np.frombuffer(reached) if targeted else None
        return Group(problem, variant, bool(maximize), statuses, *found)


def _naming_settings(plan: Plan) -> tuple[list[str], list[str]]:
    """Those that tell problems apart, and those that vary within a problem."""
    by_subject: dict[Any, list[Branch]] = defaultdict(list)
    for branch in plan.study.branches():
        by_subject[branch.levels[branch.subject][0].label].append(branch)
    varying = {plan.study.subject, "algorithm"}
    for branches in by_subject.values():
        varying |= {name for name in plan.study.columns if _varies(name, branches)}
    names = [
        n for n in plan.study.columns if n in varying and n not in (*OF_REPEATS, *OF_BOOKKEEPING)
    ]
    return [n for n in names if n in OF_THE_PROBLEM], [n for n in names if n not in OF_THE_PROBLEM]


def _varies(name: str, branches: list[Branch]) -> bool:
    having = [branch for branch in branches if name in branch.defaults]
    if any(len(branch.levels.get(name, ())) > 1 for branch in having):
        return True
    labels = (b.levels[name][0].label if name in b.levels else b.defaults[name] for b in having)
    return len(set(map(canonical, labels))) > 1


def _name(cell: Cell, settings: list[str]) -> str:
    labels = ((name, cell.labels.get(name)) for name in settings)
    words = (
        as_text(label) if name in MAIN_FACTORS else f"{name} {as_text(label)}"
        for name, label in labels
        if label is not None
    )
    # SQLite takes no lone surrogate, which a file's name may hold.
    return ", ".join(words).encode(errors="replace").decode() or "default"


def summary_section(groups: Iterable[Group], path: Path) -> Section:
    """The file at `path` gets every row."""
    shown: list[list[TableCell]] = []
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


def _row(group: Group) -> list[TableCell]:
    values, reached = group.values, group.reached
    statistics: list[TableCell] = [None] * 5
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


class Ranking(NamedTuple):
    problems: list[str]
    variants: list[str]  # the best first
    medians: dict[tuple[str, str], float]  # of the scores, where some run ended


def rank(groups: Groups) -> Ranking | None:
    """None if there are too many to compare."""
    if groups.count("problem") * groups.count("variant") > MOST_GROUPS:
        return None
    with np.errstate(over="ignore"):
        medians = {(g.problem, g.variant): float(np.median(g.scores)) for g in groups if g.ended}
    problems, variants = (list(dict.fromkeys(name[k] for name in medians)) for k in (0, 1))
    ranking = Ranking(problems, variants, medians)
    if (table := _complete_rows(ranking)).size:
        order = np.argsort(stats.rankdata(table, axis=1).mean(axis=0), kind="stable")
        return ranking._replace(variants=[variants[k] for k in order])
    return ranking


def ranks_section(ranking: Ranking | None) -> Section:
    if ranking is None:
        text = f"Problems times variants come to over {MOST_GROUPS:,}, too many to rank and draw."
        return Section("Ranks", [text])
    table = _complete_rows(ranking)
    if len(ranking.variants) < 2 or not table.size:
        return Section("Ranks", ["Ranks need two variants, and a problem on which all have run."])
    ranks = stats.rankdata(table, axis=1)
    firsts = (table == table.min(axis=1, keepdims=True)).sum(axis=0)
    rows = list(zip(ranking.variants, ranks.mean(axis=0).tolist(), firsts.tolist(), strict=True))
    columns = [Column("Variant"), Column("Mean rank", ".2f"), Column("First on", ",d")]
    text = (
        "On each problem the variants are ranked by their median run, where a run that is "
        "infeasible or not finite counts as the worst."
    )
    if left_out := len(ranking.problems) - len(table):
        text += f" Left out, as some variant has only failed runs or none there: {left_out:,}."
    if len(table) < 2:
        test = "Friedman's test needs two problems."
    else:
        statistic, p_value = friedman(list(ranks.T))
        test = (
            f"Friedman's test, with the {len(table):,} problems as blocks: statistic "
            f"{statistic:.4g}, p = {p_value:.3g}. With few problems this p is rough."
        )
    return Section("Ranks", [text, Table("ranks", "Mean ranks", columns, rows), test])


def pairs_section(groups: Groups, ranking: Ranking) -> Section:
    variants = ranking.variants[:MOST_VARIANTS_TESTED]
    problems = ranking.problems[:MOST_PROBLEMS_TESTED]
    names, samples = [], []
    for problem in problems:
        present = [variant for variant in variants if (problem, variant) in ranking.medians]
        scores = {v: _thinned(groups.group(problem, v).scores) for v in present}
        for first, second in itertools.combinations(present, 2):
            ranks = stats.rankdata(np.concatenate([scores[first], scores[second]]))
            names.append((problem, first, second))
            samples.append((ranks[: len(scores[first])], ranks[len(scores[first]) :]))
    if not names:
        return Section("Pairwise tests", ["They need two variants on one problem."])
    rows: list[list[TableCell]] = []
    for (problem, first, second), found in zip(names, mann_whitney(samples), strict=True):
        better = "" if found.corrected_p_value >= _LEVEL else first if found.effect > 0 else second
        rows.append([problem, first, second, *found, better])
    columns = [*map(Column, ("Problem", "First", "Second"))]
    columns += [Column("p", ".3g"), Column("Holm's p", ".3g"), Column("Effect", "+.2f")]
    text = (
        f"Two-sided Mann-Whitney tests, with Holm's correction over all {len(rows):,}. The effect "
        f"is +1 if each run of the first is the better. One is called better at {_LEVEL}."
    )
    if len(variants) < len(ranking.variants):
        text += (
            f" Only the {len(variants)} variants of the best ranks are tested. The same runs chose "
            "them, which the correction does not allow for."
        )
    if len(problems) < len(ranking.problems):
        text += f" Only the first {len(problems)} problems are tested."
    table = Table("pairwise", "Each pair on each problem", [*columns, Column("Better")], rows)
    return Section("Pairwise tests", [text, table])


def _complete_rows(ranking: Ranking) -> Values:
    rows = ([ranking.medians.get((p, v)) for v in ranking.variants] for p in ranking.problems)
    return np.array([row for row in rows if None not in row], np.float64)


def _thinned(scores: Values) -> Values:
    return scores[:: -(-len(scores) // _MOST_RUNS_TESTED)]
