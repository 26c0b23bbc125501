"""The levels of objective, problem, algorithm and swarms, each with the settings that it brings."""

import dataclasses
import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sso.continuous.algorithms import ALGORITHMS, Algorithm, Rule, as_algorithm
from sso.continuous.multiswarm import SWARMS, Swarms, as_swarms
from sso.discrete.settings import Solver
from sso.discrete.solvers import SEARCHES, as_search
from sso.errors import SettingError
from sso.study.sweep.keywords import RESULT_COLUMNS, keyword_defaults
from sso.study.sweep.levels import Level, LevelMaker, values_of

_SHIPPED = (*ALGORITHMS.values(), *SEARCHES.values(), *SWARMS.values())


class Head(NamedTuple):
    level: Level
    fields: dict[str, str]  # for each of its own settings, the name in the settings object
    defaults: dict[str, Any]  # of those
    given: dict[str, Any]  # with the level itself
    levels: dict[str, Sequence[Level]]  # of the settings that hold only where it does

    @property
    def names(self) -> set[str]:
        """What its table may be called."""
        label = str(self.level.label)
        return {label, Path(label).stem, label.rpartition(".py:")[2]}

    def setting_for(self, key: str) -> str:
        """In its own table, a name is its own before it is the call's."""
        return next((name for name, field in self.fields.items() if field == key), key)


def heads_of(name: str, given: Any, subject: str, maker: LevelMaker) -> Iterator[Head]:
    if isinstance(given, Mapping) and given and "name" not in given and "levels" not in given:
        if not all(isinstance(table, Mapping) for table in given.values()):
            raise SettingError(f'a table in {name} needs a name, as in {{name = "sso", cw = 0.2}}')
        given = [{"name": level, **table} for level, table in given.items()]
    for value in values_of(name, given):
        value, own = _taken_apart(name, value)
        label = own.pop("label", None)
        for each in _matches(value, maker) if name == "problem" else [value]:
            level = maker.level(name, each)
            level = level if label is None else level._replace(label=str(label))
            yield _head(name, level, own, subject)


def _taken_apart(name: str, value: Any) -> tuple[Any, dict[str, Any]]:
    """A settings object is the same level as its name with those settings."""
    if isinstance(value, Mapping):
        if "name" not in value:
            raise SettingError(f"each table in the list of {name} needs a name")
        value, own = value["name"], {key: each for key, each in value.items() if key != "name"}
        value, inner = _taken_apart(name, value)
        return value, inner | own
    if isinstance(value, Rule):
        return value.source, _of_rule(value)
    if type(value) in _SHIPPED:
        usual = vars(type(value)())
        return value.name, {key: each for key, each in vars(value).items() if each != usual[key]}
    if isinstance(value, Algorithm):
        return value, dict(vars(value))
    return value, {}


def _of_rule(rule: Rule) -> dict[str, Any]:
    return ({} if rule.pop == Algorithm.pop else {"pop": rule.pop}) | dict(rule.settings)


def _matches(value: Any, maker: LevelMaker) -> list[Any]:
    is_pattern = isinstance(value, str) and "*" in value and "{" not in value
    if not is_pattern or maker.path_of(value).exists():
        return [value]
    found = sorted(glob.glob(os.path.expanduser(value), root_dir=maker.path_of(".")))
    if not found:
        raise SettingError(f"no file matches {maker.path_of(value)}")
    return list(found)


def _head(name: str, level: Level, given: dict[str, Any], subject: str) -> Head:
    chosen: Algorithm | Solver | Swarms | None = None
    own: dict[str, Any] = {}
    if name == "swarms":
        chosen = as_swarms(level.value)
    elif name == "algorithm" and subject == "objective":
        chosen = as_algorithm(level.value)
    elif name == "algorithm":
        chosen = None if level.value is None else as_search(level.value)
        own = vars(Solver())
    if isinstance(chosen, Rule):
        own = {"pop": chosen.pop, **chosen.parameters(), **chosen.switches()}
    elif chosen:
        own = {field.name: getattr(chosen, field.name) for field in dataclasses.fields(chosen)}
        # An own class's defaults are in no file that a later sweep could compare.
        own = own if type(chosen) in _SHIPPED else dict.fromkeys(own)
    taken = {*keyword_defaults(subject), *RESULT_COLUMNS}
    fields = {f"{name}_{key}" if name == "swarms" or key in taken else key: key for key in own}
    defaults = {setting: own[key] for setting, key in fields.items()}
    return Head(level._replace(value=chosen) if chosen else level, fields, defaults, given, {})
