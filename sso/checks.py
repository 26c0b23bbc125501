"""Argument checks whose messages name the argument."""

import difflib
import numbers
from collections.abc import Collection

from sso.errors import SettingError, SettingTypeError


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    if type(value) is int:
        number = value
    elif isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
    else:
        raise SettingTypeError(f"{name} must be a whole number, not {value!r}")
    if number < low:
        raise SettingError(f"{name} must be at least {low}, not {number}")
    if high is not None and number > high:
        raise SettingError(f"{name} must be at most {high:,}, not {number:,}")
    return number


def real_number(name: str, value: object) -> float:
    if type(value) is float:
        return value
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise SettingTypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def one_of(kind: str, name: object, known: Collection[str]) -> str:
    """Returns `name` if it is known; otherwise the error suggests the nearest one that is."""
    if isinstance(name, str) and name in known:
        return name
    choices = ", ".join(known)
    if not isinstance(name, str):
        raise SettingTypeError(f"{kind} must be one of {choices}, not {name!r}")
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise SettingError(f"unknown {kind} {name!r}.{hint} Choose from: {choices}")
