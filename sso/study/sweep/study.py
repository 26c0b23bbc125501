"""A study: settings, of which each list is a factor."""

import itertools
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from sso.checks import one_of
from sso.continuous.algorithms import ALGORITHMS
from sso.continuous.multiswarm import SWARMS
from sso.discrete.solvers import SEARCHES
from sso.errors import SettingError, SizeError
from sso.stopping import DEFAULT_GENERATIONS
from sso.study.sweep.cells import Branch, Cell
from sso.study.sweep.heads import heads_of
from sso.study.sweep.keywords import (
    FUNCTIONS,
    HEADS,
    OF_BOOKKEEPING,
    OF_REPEATS,
    OF_THE_PROBLEM,
    keyword_defaults,
)
from sso.study.sweep.levels import MOST_CELLS, Level, LevelMaker, canonical, label_of
from sso.study.sweep.study_file import read_study_file

MOST_BRANCHES = 20_000


class Study:
    """Every combination of its factors is a cell, which is one call of `minimize` or of `solve`.

    The keywords are those of a study file: `Study(objective=["sphere", "ackley"], dim=40)`. Paths
    are relative to `folder`.
    """

    def __init__(self, folder: str | os.PathLike[str] = ".", /, **settings: Any) -> None:
        subjects = [name for name in FUNCTIONS if name in settings]
        if len(subjects) != 1:
            _refuse_subjects(settings, subjects)
        self.subject = subjects[0]
        self._keywords = keyword_defaults(self.subject)
        self._defaults = {name: canonical(label_of(each)) for name, each in self._keywords.items()}
        self._maker = LevelMaker(Path(folder).absolute(), self._keywords)
        self.python_files = self._maker.python_files

        given = {
            name: settings.pop(name) for name in HEADS if name in settings.keys() & self._keywords
        }
        given.setdefault("algorithm", self._keywords["algorithm"])
        self._heads = {
            name: list(heads_of(name, given[name], self.subject, self._maker))
            for name in HEADS
            if name in given
        }
        if (count := math.prod(map(len, self._heads.values()))) > MOST_BRANCHES:
            raise SizeError(
                f"a study may have {MOST_BRANCHES:,} combinations of {' and '.join(self._heads)}, "
                f"and this has {count:,}"
            )
        self._common = self._share_out(settings)
        self.size = sum(branch.size for branch in self.branches())
        if self.size > MOST_CELLS:
            raise SizeError(f"a study may have {MOST_CELLS:,} cells, and this has {self.size:,}")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Study":
        """From a TOML file."""
        return cls(Path(path).parent, **read_study_file(Path(path)))

    def __len__(self) -> int:
        return self.size

    def __repr__(self) -> str:
        return f"<study of {self.size:,} cells>"

    @property
    def columns(self) -> list[str]:
        """Every setting that some cell has."""
        names = {name: None for branch in self.branches() for name in branch.levels}
        return [name for name in sorted(names, key=_order) if name not in OF_BOOKKEEPING]

    def branches(self, seed: int | None = None) -> Iterator[Branch]:
        """`seed` is for those that have none."""
        for combination in itertools.product(*self._heads.values()):
            heads = dict(zip(self._heads, combination, strict=True))
            levels: dict[str, Sequence[Level]] = {name: [h.level] for name, h in heads.items()}
            defaults, given = dict(self._defaults), dict(self._common)
            for head in combination:
                defaults |= {name: canonical(label_of(v)) for name, v in head.defaults.items()}
                given |= head.levels
            levels |= {name: each for name, each in given.items() if name in defaults}
            if "seed" not in levels or levels["seed"] == [Level(None, None)]:
                levels["seed"] = [Level(seed, seed)]
            if self.subject == "objective" and not levels.keys() & {"max_evals", "max_time"}:
                defaults["generations"] = DEFAULT_GENERATIONS
            in_order = {name: levels[name] for name in sorted(levels, key=_order)}
            yield Branch(self.subject, heads, in_order, defaults)

    def cells(self, seed: int | None = None) -> Iterator[Cell]:
        positions = itertools.count()
        for branch in self.branches(seed):
            for levels in branch.combinations():
                yield Cell(next(positions), branch, levels)

    def _share_out(self, settings: dict[str, Any]) -> dict[str, Sequence[Level]]:
        """Gives each table to its heads, and returns the settings of all."""
        heads = [head for each in self._heads.values() for head in each]
        known = [*self._keywords, *dict.fromkeys(name for head in heads for name in head.fields)]
        tables = {
            name: table
            for name, table in settings.items()
            if isinstance(table, Mapping) and name not in known
        }
        names = sorted({name for head in heads for name in head.names} - {"None"})
        for name in tables.keys() - set(names):
            if name in (*ALGORITHMS, *SEARCHES, *SWARMS):
                raise SettingError(f"[{name}] has settings, but the study has no level {name}")
            one_of("table", name, [*names, *known])
        for kind, its_heads in self._heads.items():
            # What another level of the same factor has is of no use in this one's table.
            others = {name for head in its_heads for name in head.fields}
            for head in its_heads:
                own = [table for name, table in tables.items() if name in head.names]
                allowed = [name for name in known if name not in others or name in head.fields]
                for table in (*own, head.given):
                    renamed = {head.setting_for(key): value for key, value in table.items()}
                    where = f"setting of the {kind} {head.level.label}:"
                    head.levels.update(self._levels_of(renamed, allowed, where))
        common = {name: value for name, value in settings.items() if name not in tables}
        return self._levels_of(common, known, "setting")

    def _levels_of(
        self, settings: dict[str, Any], known: list[str], kind: str
    ) -> dict[str, Sequence[Level]]:
        levels = {}
        for name, given in settings.items():
            if name in HEADS:
                raise SettingError(
                    f"{name} belongs above the first table"
                    if name in known
                    else f"a study of a {self.subject} has no {name}"
                )
            levels[name] = self._maker.levels(one_of(kind, name, known), given)
            if name in OF_BOOKKEEPING and len(levels[name]) > 1:
                raise SettingError(f"{name} cannot be a factor; give it one value")
        return levels


def _order(name: str) -> int:
    """Cells that share an instance or a compile are neighbours."""
    if name in OF_THE_PROBLEM or name in HEADS:
        return 0 if name in FUNCTIONS else 2 if name in HEADS else 1
    return 4 + OF_REPEATS.index(name) if name in OF_REPEATS else 3


def _refuse_subjects(settings: dict[str, Any], subjects: list[str]) -> NoReturn:
    if subjects:
        raise SettingError("a study has an objective or a problem, and not both; make two studies")
    known = {name: None for subject in FUNCTIONS for name in keyword_defaults(subject)}
    for name in settings:
        if name.lower().startswith(("obj", "prob", "func")):
            one_of("setting", name, known)
    raise SettingError("a study needs an objective to minimize, or a problem to solve")
