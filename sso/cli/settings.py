"""Flags for the fields of settings objects."""

import argparse
import contextlib
import dataclasses
from collections.abc import Iterable
from typing import Any

from sso.checks import one_of
from sso.errors import SettingError

_WORDS = {"true": True, "false": False}


def given_settings(
    arguments: argparse.Namespace, names: Iterable[str], prefix: str = ""
) -> dict[str, Any]:
    values = {name: getattr(arguments, prefix + name) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def check_known(settings: dict[str, Any], chosen: Any, kinds: dict[str, Any], flag: str) -> None:
    for name in sorted(settings.keys() - vars(chosen).keys()):
        for kind in kinds.values():
            if name in vars(kind()):
                raise SettingError(f"{chosen.name} has no setting {name}; add {flag} {kind.name}")
        one_of("setting", name, vars(chosen))


def helps_of(kinds: dict[str, Any]) -> dict[str, str]:
    """For each setting, what it means to each kind that has it."""
    owners: dict[str, dict[str, list[str]]] = {}
    for kind in kinds.values():
        for field in dataclasses.fields(kind):
            default = field.default
            shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
            text = field.metadata["help"] + ("" if shown is None else f" (default: {shown})")
            owners.setdefault(field.name, {}).setdefault(text, []).append(kind.name)
    return {
        name: "; ".join(
            text if len(names) == len(kinds) else f"{', '.join(names)}: {text}"
            for text, names in texts.items()
        )
        for name, texts in owners.items()
    }


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def setting_value(word: str) -> Any:
    """The settings object checks it, and names the setting if it is of the wrong kind."""
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(word)
    with contextlib.suppress(ValueError):
        return tuple(map(float, word.split(",")))
    return _WORDS.get(word.lower(), word)
