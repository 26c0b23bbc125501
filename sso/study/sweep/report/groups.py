"""Sorts a study's runs into groups: one for each problem and variant, with seeds pooled."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sso.study.sweep.cells import Branch, Cell
from sso.study.sweep.keywords import HEADS, OF_BOOKKEEPING, OF_REPEATS, OF_THE_PROBLEM
from sso.study.sweep.ledger import Standing
from sso.study.sweep.levels import as_text, canonical
from sso.study.sweep.plan import Plan
from sso.study.sweep.results import FAILED, OK, runs_of


class Group(NamedTuple):
    problem: str
    variant: str
    maximize: bool
    statuses: Counter[str]
    values: NDArray[np.float64]  # of the runs that are ok
    seconds: float  # of all runs
    reached: (
        NDArray[np.float64] | None
    )  # evaluations, of the runs that met the target, if any is set

    @property
    def ended(self) -> int:
        """Runs that gave a result, good or not."""
        return self.statuses.total() - self.statuses[FAILED]

    @property
    def scores(self) -> NDArray[np.float64]:
        """Lower is better. A run that is infeasible or not finite is the worst."""
        worst = np.full(self.ended - len(self.values), math.inf)
        return np.concatenate([-self.values if self.maximize else self.values, worst])


class Groups:
    """They are read from the journals one at a time."""

    def __init__(self, plan: Plan) -> None:
        self._plan, query = plan, plan.ledger.query
        problem, variant = _naming_settings(plan)
        query("drop table if exists members")
        query("create table members (problem, variant, key, first, stop, targeted)")
        for cell in plan.cells():
            row = (
                _name(cell, problem),
                _name(cell, variant),
                cell.key,
                cell.runs.start,
                cell.runs.stop,
            )
            query(
                "insert into members values (?, ?, ?, ?, ?, ?)",
                *row,
                cell.value("target") is not None,
            )
        query("create index by_group on members (problem, variant)")

    def __iter__(self) -> Iterator[Group]:
        names = "select problem, variant from members group by problem, variant order by min(rowid)"
        return (self.group(*each) for each in self._plan.ledger.query(names))

    def count(self, column: str) -> int:
        """Of problems, or of variants."""
        statement = f"select count(distinct {column}) from members"
        return int(self._plan.ledger.query(statement).fetchone()[0])

    def standings(self, problem: str, variant: str) -> Iterator[tuple[Standing, bool]]:
        ledger = self._plan.ledger
        members = "select key, first, stop, targeted from members where problem = ? and variant = ?"
        for key, first, stop, targeted in ledger.query(members, problem, variant):
            yield ledger.standing(key, range(first, stop)), targeted

    def group(self, problem: str, variant: str) -> Group:
        ledger, statuses = self._plan.ledger, Counter[str]()
        values, reached, seconds, maximize, targeted = array("d"), array("d"), 0.0, None, False
        for standing, targeted in self.standings(problem, variant):  # noqa: B007
            if maximize is None and standing.finished:
                maximize = ledger.fields_of(standing.finished[0][0])["maximize"]
            for run in runs_of(standing, ledger):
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
        as_text(label) if name in HEADS else f"{name} {as_text(label)}"
        for name, label in labels
        if label is not None
    )
    # SQLite takes no lone surrogate, which a file's name may hold.
    return ", ".join(words).encode(errors="replace").decode() or "default"
