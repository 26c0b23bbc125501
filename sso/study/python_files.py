"""Loads what FILE.py:NAME names."""

import os
import runpy
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from sso.checks import one_of
from sso.errors import SettingError


class PythonFile(NamedTuple):
    path: Path
    names: dict[str, Any]

    def get(self, name: str) -> Any:
        own = [each for each in self.names if not each.startswith("__")]
        return self.names[one_of(f"name in {self.path}", name, own)]


def names_python_object(word: object) -> bool:
    return isinstance(word, str) and (word.endswith(".py") or ".py:" in word)


def split_reference(word: str) -> tuple[str, str]:
    if word.endswith(".py"):
        raise SettingError(f"name the function too, as in {word}:my_objective")
    path, _, name = word.rpartition(":")
    return path, name


def run_python_file(path: Path) -> PythonFile:
    if not path.is_file():
        raise SettingError(f"{path} is not a file")
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.insert(0, folder)  # as when it runs as a script
    try:
        return PythonFile(path, runpy.run_path(str(path)))
    except Exception as error:
        raise SettingError(f"{path} does not run: {type(error).__name__}: {error}") from error


def modules_beside(file: PythonFile) -> list[ModuleType]:
    """Those in its own folder that it imports, directly or through one another."""
    folder, found = str(file.path.absolute().parent), dict[str, ModuleType]()
    values = list(file.names.values())
    while values:
        value = values.pop()
        name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        module = sys.modules.get(name) if isinstance(name, str) else None
        is_beside = os.path.dirname(getattr(module, "__file__", None) or "") == folder
        if module and is_beside and name not in found:
            found[name] = module
            values += vars(module).values()
    return [found[name] for name in sorted(found)]
