"""A level: one value of a setting, with the label that stands for it in tables and records."""

import ast
import json
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sso.checkpoint import short_digest
from sso.checks import whole_number
from sso.continuous.identity import lasting_fingerprint
from sso.errors import SettingError, SizeError
from sso.runtime.sources import is_source_path, is_source_text
from sso.study.data_files import read_array
from sso.study.python_files import (
    PythonFile,
    modules_beside,
    names_python_object,
    run_python_file,
    split_reference,
)
from sso.study.sweep.keywords import OF_ARRAYS, OF_PAIRS

MOST_CELLS = 1_000_000
_LONGEST_LABEL = 80

Label = str | int | float | bool | None


class Level(NamedTuple):
    label: Label
    value: Any
    digest: str | None = None  # of data or Python code that the label only names


class Numbers(Sequence[Level]):
    """Levels that are their own labels. A long range of seeds takes no memory."""

    def __init__(self, numbers: Sequence[int]) -> None:
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        return Level(self._numbers[index], self._numbers[index])


def values_of(name: str, given: Any) -> Sequence[Any]:
    """One for each level."""
    if isinstance(given, Mapping) and set(given) == {"from", "to"}:
        first, last = (whole_number(f"{name}.{end}", given[end], 0) for end in ("from", "to"))
        given = range(first, last + 1)
    values: Sequence[Any]
    if isinstance(given, Mapping) and set(given) == {"levels"}:
        values = given["levels"] if isinstance(given["levels"], list) else [given["levels"]]
    elif name in OF_ARRAYS or (name in OF_PAIRS and _is_pair(given)):
        values = [given]
    elif isinstance(given, np.ndarray):
        values = np.atleast_1d(given).tolist()
    else:
        values = given if isinstance(given, list | tuple | range) else [given]
    if values[MOST_CELLS:]:
        raise SizeError(f"a study may have {MOST_CELLS:,} cells, and {name} alone has more levels")
    if not values:
        raise SettingError(f"{name} has no levels")
    return values


def label_of(value: Any) -> Label:
    if isinstance(value, np.generic):
        return label_of(value.item())
    if isinstance(value, os.PathLike):
        return str(os.path.normpath(value))
    if is_source_text(value):
        return f"source {short_digest(value)[:8]}"
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.size > _LONGEST_LABEL:
        return f"array {short_digest(value)[:8]}"
    if isinstance(value, list | tuple | np.ndarray):
        parts = value.tolist() if isinstance(value, np.ndarray) else value
        if not isinstance(parts, list | tuple):
            return label_of(parts)
        text = f"[{', '.join(str(canonical(label_of(part))) for part in parts)}]"
        return text if len(text) <= _LONGEST_LABEL else f"array {short_digest(text)[:8]}"
    if hasattr(value, "lb") and not hasattr(value, "A") and not hasattr(value, "fun"):
        return label_of(np.column_stack(np.broadcast_arrays(value.lb, value.ub)))
    named = value.func if isinstance(value, partial) else value
    return str(getattr(named, "__name__", getattr(named, "name", type(named).__name__)))


def canonical(label: Label) -> Label:
    """1.0 and 1 are one level."""
    return int(label) if isinstance(label, float) and label.is_integer() else label


def as_text(label: Label) -> str:
    return label if isinstance(label, str) else json.dumps(label).replace("null", "none")


class LevelMaker:
    """Reads the files that a study names, from the study's own folder."""

    def __init__(self, folder: Path, defaults: Mapping[str, Any]) -> None:
        self._folder, self._defaults = folder, defaults
        self.python_files: dict[Path, PythonFile] = {}

    def levels(self, name: str, given: Any) -> Sequence[Level]:
        values = values_of(name, given)
        if isinstance(values, range):
            return Numbers(values)
        levels, seen = [self.level(name, value) for value in values], set()
        for level in levels:
            if canonical(level.label) in seen:
                raise SettingError(f"{name} has the level {as_text(level.label)} twice")
            seen.add(canonical(level.label))
        return levels

    def level(self, name: str, value: Any) -> Level:
        if isinstance(value, Mapping) and name != "constraints":
            raise SettingError(f"{name} takes a value or a list of levels, and not a table")
        # TOML has no word for nothing.
        if isinstance(value, str) and value == "none" and self._defaults.get(name, 0) in (None, ()):
            return Level(None, self._defaults[name])
        if names_python_object(value) and not is_source_text(value):
            return self._from_python_file(value)
        if name == "args" and (isinstance(value, str | list | os.PathLike)):
            parts = value if isinstance(value, list) else [value]
            arrays = tuple(self._array(part) for part in parts)
            return Level(label_of(parts), arrays, lasting_fingerprint(arrays))
        if self._is_file(name, value):
            return Level(os.path.normpath(value), self.path_of(value))
        is_data = name != "backend" and (callable(value) or name in ("constraints", "args"))
        return Level(label_of(value), value, lasting_fingerprint(value) if is_data else None)

    def path_of(self, given: str | os.PathLike[str]) -> Path:
        if "\0" in os.fspath(given):
            raise SettingError(f"{given!r} is no path")
        return Path(os.path.abspath(self._folder / os.path.expanduser(given)))

    def _is_file(self, name: str, value: Any) -> bool:
        if name in ("problem", "x0") and isinstance(value, str):
            return not is_source_text(value) and (":" not in value or self.path_of(value).exists())
        return name in ("objective", "problem", "algorithm", "x0") and is_source_path(value)

    def _array(self, part: Any) -> Any:
        if names_python_object(part):
            return self._from_python_file(part).value
        return read_array(str(self.path_of(part))) if isinstance(part, str | os.PathLike) else part

    def _from_python_file(self, word: str) -> Level:
        given, name = split_reference(word)
        path = self.path_of(given)
        if path not in self.python_files:
            self.python_files[path] = run_python_file(path)
        file = self.python_files[path]
        paths = [path, *(Path(module.__file__ or "") for module in modules_beside(file))]
        # Comments and layout are no change.
        code = [ast.unparse(ast.parse(each.read_bytes())) for each in paths if each.suffix == ".py"]
        return Level(f"{os.path.normpath(given)}:{name}", file.get(name), short_digest(code))


def _is_pair(given: Any) -> bool:
    return isinstance(given, tuple) and not any(isinstance(each, str | tuple) for each in given)
