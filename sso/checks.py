"""Argument checks whose messages name the argument, and the choice of a seed."""

import difflib
import numbers
import os
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sso.errors import SettingError, SettingTypeError, SizeError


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


def positive_number(name: str, value: object, zero_too: bool = False) -> float:
    number = real_number(name, value)
    if not (number > 0 or (zero_too and number == 0)):
        raise SettingError(f"{name} must be {'at least' if zero_too else 'above'} 0, not {value}")
    return number


def number_within(name: str, value: object, low: float, high: float) -> float:
    number = real_number(name, value)
    if not low <= number <= high:
        raise SettingError(f"{name} must be from {low:,} to {high:,}, not {number}")
    return number


def flag(name: str, value: object) -> bool:
    if value is True or value is False or isinstance(value, np.bool_):
        return bool(value)
    raise SettingTypeError(f"{name} must be True or False, not {value!r}")


def as_numbers(name: str, values: Any) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise SettingError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise SettingTypeError(f"{name} must hold real numbers, but its dtype is {array.dtype}")
    if np.ma.is_masked(values):
        raise SettingError(f"{name} has masked entries; fill or remove them")
    return array


def one_of(kind: str, name: object, known: Collection[str]) -> str:
    """Returns `name` if it is known; otherwise the error suggests the nearest one that is."""
    if isinstance(name, str) and name in known:
        return name
    choices = ", ".join(known)
    if not isinstance(name, str):
        raise SettingTypeError(f"{kind} must be one of {choices}, not {name!r}")
    spelled = {each.lower(): each for each in known}
    nearest = difflib.get_close_matches(name.lower(), spelled, n=1)
    hint = f" Did you mean {spelled[nearest[0]]!r}?" if nearest else ""
    raise SettingError(f"unknown {kind} {name!r}.{hint} Choose from: {choices}")


LARGEST_SEED = 2**64 - 1
RUN_INDICES = 2**32

Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"


def choose_seed(given: Seed, stored: int | None = None) -> int:
    """The user's, or else a checkpoint's, or else a new one. A NumPy generator gives one."""
    seed = stored if given is None else given
    if seed is None or hasattr(seed, "bytes"):
        drawn = getattr(seed, "bytes", os.urandom)(8)
        return int.from_bytes(drawn, "little") >> 11  # 53 bits, which every JSON reader keeps
    return whole_number("seed", seed, 0, LARGEST_SEED)


def check_run_indices(runs: int, first_run: int) -> None:
    if first_run + runs > RUN_INDICES:
        raise SizeError(f"first_run + runs must be at most {RUN_INDICES:,}")
