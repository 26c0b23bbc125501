"""Digests of Python functions, so that a checkpoint or a study notices when one has changed."""

import sys
import types
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sso.checkpoint import digest_of, short_digest

_DEEPEST = 4  # of functions that call functions


def fingerprint(*values: Any, code: str | None = None) -> str:
    """Of functions, data and any CUDA C `code`. Another one may still give the same values."""
    traits = list(_traits(list(values), 0))
    return digest_of(traits) if code is None else digest_of(code, traits)


def lasting_fingerprint(value: Any) -> str:
    """Of functions and data. It leaves out what a function may fill as it runs, such as a list."""
    return short_digest(list(_traits(value, 0, lasting=True)))


def _traits(value: Any, depth: int, lasting: bool = False) -> Iterator[Any]:
    """A function's code and the values that it can reach, as far as they are plain."""
    if value is None or isinstance(value, str | bytes | int | float | np.generic):
        yield repr(value)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield value
    elif isinstance(value, types.ModuleType | type | types.BuiltinFunctionType | np.ufunc):
        yield value.__name__
    elif depth <= _DEEPEST and (parts := _parts(value)) is not None:
        yield type(value).__name__
        deeper = depth + (not isinstance(value, tuple | types.CodeType))
        for part in parts:
            if not (lasting and isinstance(value, types.FunctionType) and _may_fill(part, value)):
                yield from _traits(part, deeper, lasting)
    elif lasting:
        yield type(value).__name__
        if depth <= 1:  # the user's own object, such as a constraint
            yield from _traits(getattr(value, "__dict__", None), depth + 1, lasting)
    else:
        yield np.random.default_rng().bytes(16)  # it cannot be compared, so it never matches


def _may_fill(part: Any, function: types.FunctionType) -> bool:
    return isinstance(part, list | dict) and part is not function.__kwdefaults__


def _parts(value: Any) -> list[Any] | None:
    if isinstance(value, types.FunctionType):
        names = list(_names(value.__code__))
        named = [value.__globals__.get(name) for name in names]
        cells = [cell.cell_contents for cell in value.__closure__ or () if cell != types.CellType()]
        homes = [vars(each) for each in (*named, *cells) if _is_users_namespace(each)]
        named += [home.get(name) for home in homes for name in names]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *named, *cells]
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, dict):
        return list(value.items())
    return list(value) if isinstance(value, tuple | list) else None


def _is_users_namespace(value: Any) -> bool:
    """A class, or a module that is not installed. Either may hold a setting or a helper."""
    if isinstance(value, types.ModuleType):
        file = getattr(value, "__file__", None)
        return bool(file) and not str(file).startswith((sys.prefix, sys.base_prefix))
    return isinstance(value, type)


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)
