"""An objective is data: CUDA C source, what that states about itself, and the arrays that it reads.

A built-in, a user's file and a string are the same kind of thing, and none needs an algorithm.
"""

import math
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sso.checks import as_numbers, one_of
from sso.continuous.entry_points import ArgsUse, entry_points, find_args_use
from sso.continuous.suites.catalogue import DESIGNS, SUITES, Member, member_named
from sso.errors import SettingError, SettingTypeError, SizeError
from sso.runtime.reading.constants import Values, constants_of, stated_for_checks
from sso.runtime.reading.unit import Unit, unit_of
from sso.runtime.sources import (
    KERNELS,
    SourceFile,
    is_source_path,
    is_source_text,
    load_source,
    read_source,
)

ObjectiveLike = str | os.PathLike[str]

MOST_CONSTRAINTS = 4096  # a thread keeps a number for each
MOST_OBJECTIVES = 30
MOST_ARGS = 16
MOST_ARG_ENTRIES = 2**30  # in one array; kernels index it with an int

_CALLED = re.compile(r"\b(\w+)\s*\(")
_OF_POLYNOMIALS = {"term", "finish", "fma", "square", "real", "if", "return"}

_FOLDER = str(KERNELS / "objectives")
_OF_SEVERAL = os.path.join(_FOLDER, "pareto")
_IN_PYTHON = str(KERNELS / "evaluate" / "python_objective.cu")
_LISTS = ("LOWER", "UPPER", "INTEGER", "OPTIMUM_AT")
_CONSTANTS = (
    *_LISTS,
    *("DIM", "INEQUALITIES", "EQUALITIES", "MAXIMIZE", "FLOAT64", "WORK_PER_VARIABLE"),
    *("OPTIMUM", "OPTIMUM_PER_VARIABLE", "OPTIMUM_HOLDS_FROM", "OPTIMUM_HOLDS_TO"),
)


class Objective(NamedTuple):
    """Without its arrays it is hashable, and equal objectives compile to the same code."""

    name: str
    path: str
    source: str | SourceFile  # a path, so that edits are noticed, or else the text
    description: str
    kind: str  # the function that it is made of: "term", "sample", "evaluate" or "stages"
    system_headers: tuple[str, ...]
    args: ArgsUse
    inequalities: int
    constraints: int  # those, and then the equalities
    work_per_variable: float  # as a multiple of a light objective's

    # Defaults for the call. A tuple has an entry for each variable, or one for all.
    dim: int | None
    bounds: tuple[float, float] | tuple[tuple[float, float], ...] | None
    integers: tuple[float, ...] | None
    maximize: bool
    float64: bool

    optimum_at: tuple[float, ...] | None
    optimum: float | None
    optimum_per_variable: float | None
    optimum_holds: tuple[float, float]  # outside this range the function may be lower

    arrays: tuple[Any, ...] = ()  # `args`, as matrices in the run's dtype
    stated: str = ""  # its constants as they were read, for the compiler to check
    member: Member | None = None  # of a suite
    is_polynomial: bool = False  # whether it plainly only adds and multiplies

    is_several: bool = False  # whether its file defines objectives(x, dim, f)
    objectives: int = 0  # how many, if they are several and that is known
    senses: tuple[bool, ...] = ()  # whether each is maximized, or all are

    @property
    def built_in(self) -> bool:
        return self.member is not None or os.path.dirname(self.path) in (_FOLDER, _OF_SEVERAL)

    @property
    def code(self) -> "Objective":
        """Without its data, so that a function's instances share their kernels."""
        if self.member and self.member.instance:
            member = self.member.without_instance()
            return self._replace(name=member.name, member=member, arrays=())
        return self._replace(arrays=()) if self.arrays else self

    @property
    def has_equalities(self) -> bool:
        return self.constraints > self.inequalities

    @property
    def in_python(self) -> bool:
        return self.path == _IN_PYTHON

    @property
    def switches(self) -> dict[str, bool | int]:
        """The macros that say what it is. Other kinds leave the name OF_STAGES free for users."""
        return {
            "OF_TERMS": self.kind == "term",
            "OF_SAMPLES": self.kind == "sample",
            "WHOLE_POINT": self.kind == "evaluate",
            **({"OF_STAGES": True} if self.kind == "stages" else {}),
            **({"CUDA_SSO_SEVERAL": True} if self.is_several else {}),
            **({"OBJECTIVE_COUNT": self.objectives} if self.objectives else {}),
            "CONSTRAINT_COUNT": self.constraints,
            "INEQUALITY_COUNT": self.inequalities,
        }

    def optimum_value(self, dim: int) -> float | None:
        if self.optimum is None and self.optimum_per_variable is None:
            return None
        return (self.optimum or 0.0) + dim * (self.optimum_per_variable or 0.0)

    def with_arrays(self, args: tuple[Any, ...], dim: int, dtype: np.dtype[Any]) -> "Objective":
        """With a call's `args`, which are checked against what the code plainly reads."""
        use = self.args
        if args and not use.taken:
            raise SettingError(f"{self.name} takes no args, but {len(args)} were given")
        if len(args) < use.needed:
            raise SettingError(
                f"{self.path} reads args[{use.needed - 1}], but args has {len(args)} arrays"
            )
        if not args:
            return self
        if len(args) > MOST_ARGS:
            raise SizeError(f"args may have at most {MOST_ARGS} arrays, not {len(args)}")
        arrays = tuple(_matrix(f"args[{k}]", arg, dtype) for k, arg in enumerate(args))
        for k in sorted(use.read_by_index):
            samples, rows = len(arrays[0]), len(arrays[k])
            if self.kind == "sample" and rows != samples:
                raise SettingError(
                    f"args[0] has {samples} rows, one for each sample, but args[{k}] has {rows}"
                )
            if self.kind == "term" and arrays[k].size < dim - use.reach:
                raise SettingError(
                    f"args[{k}] is read for each of {dim} variables, "
                    f"but has {arrays[k].size} entries"
                )
        return self._replace(arrays=arrays)


def _matrix(name: str, values: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    array = as_numbers(name, values)
    if array.size == 0:
        raise SettingError(f"{name} is empty")
    if array.size > MOST_ARG_ENTRIES:
        raise SizeError(f"{name} may have at most {MOST_ARG_ENTRIES:,} entries, not {array.size:,}")
    try:
        with np.errstate(over="raise", under="ignore"):
            matrix = np.ascontiguousarray(array, dtype)
    except FloatingPointError:
        raise SettingError(f"{name} has numbers too large for {dtype}; use dtype float64") from None
    return matrix.reshape(len(matrix), -1)


def objective_names() -> list[str]:
    """The names of the built-in objectives, apart from those like "bbob:f15:i3"."""
    return sorted({*(path.stem for path in Path(_FOLDER).glob("[!.]*.cu")), *DESIGNS})


def names_for_pareto() -> list[str]:
    return sorted(path.stem for path in Path(_OF_SEVERAL).glob("[!.]*.cu"))


def load_objective(objective: ObjectiveLike) -> Objective:
    """By a built-in's name, by the path of a .cu file, or from CUDA C."""
    is_word = isinstance(objective, str) and objective.isalnum()  # the usual case, quickly
    if not is_word and (is_source_path(objective) or is_source_text(objective)):
        try:
            return _parse(load_source(objective))
        except SettingError:
            _refuse_an_instance(os.fspath(objective))
            raise
    if callable(objective):
        raise SettingTypeError("here the objective must be CUDA C, and not a Python function")
    if not isinstance(objective, str):
        raise SettingTypeError(
            "the objective must be a function, a built-in's name, the path of a .cu file or "
            f"CUDA C, not {objective!r}"
        )
    try:
        return _parse(read_source(f"{_FOLDER}{os.sep}{objective}.cu"))
    except ValueError:
        if member := member_named(objective):
            return _parse(read_source(member.path))._replace(name=member.name, member=member)
        if suite := SUITES.get(objective.lower()):
            raise SettingError(
                f"{objective} is a suite. Name a function of it, such as "
                f'{suite.names[0]}, or write suite = "{suite.name}" in a study'
            ) from None
        if objective in (several := names_for_pareto()):
            return _parse(read_source(f"{_OF_SEVERAL}{os.sep}{objective}.cu"))
        _refuse_an_instance(objective)
        one_of("objective", objective, objective_names() + several)
        raise


def is_instance(word: str) -> bool:
    """Whether it looks like a problem for `solve`."""
    return bool(re.fullmatch(r".*\.(a?tsp|dat|txt|gz)|(golomb|ppp|weierstrass|taillard):\w+", word))


def _refuse_an_instance(word: str) -> None:
    if is_instance(word):
        raise SettingError(
            f"{word} is no objective; an instance is for `solve`, or for a study's `problem`"
        ) from None


def python_objective() -> Objective:
    """What is compiled when Python gives the values."""
    return _parse(read_source(_IN_PYTHON))


def _parse(file: SourceFile) -> Objective:
    return _objective_of(unit_of(file, _CONSTANTS))


@lru_cache(maxsize=256)
def _objective_of(unit: Unit) -> Objective:
    file = unit.file
    kind, functions = entry_points(unit)
    is_several = kind == "objectives"
    names: tuple[str, ...] = _CONSTANTS
    may_be_lists = _LISTS + ("MAXIMIZE",) * is_several
    if is_several:  # other files may have a use of their own for that name
        unit = unit_of(file, names := (*_CONSTANTS, "OBJECTIVES"))
    values = constants_of(unit, names)
    if many := [name for name in values if name not in may_be_lists and len(values[name]) > 1]:
        raise SettingError(f"{file.path}: {many[0]} must be one number, and not a list")
    numbers = {name: each[0] for name, each in values.items()}
    lists = {name: values.get(name) for name in _LISTS}
    inequalities, equalities = _constraint_counts(file, numbers, "constraints" in functions)
    first_comment = re.match(r"\s*//+(.*)", file.text)
    return Objective(
        name=Path(file.path).stem.strip("<>"),
        path=file.path,
        source=file.reference,
        description=first_comment[1].strip() if first_comment else "",
        kind="evaluate" if is_several else kind,
        system_headers=unit.system_headers,
        args=find_args_use(unit, functions, kind),
        inequalities=inequalities,
        constraints=inequalities + equalities,
        work_per_variable=min(max(1.0, numbers.get("WORK_PER_VARIABLE", 1)), 1e9),
        dim=_stated_dim(file, numbers, lists),
        bounds=_stated_bounds(file, lists["LOWER"], lists["UPPER"]),
        integers=lists["INTEGER"],
        maximize=bool(numbers.get("MAXIMIZE")),
        float64=bool(numbers.get("FLOAT64")) or file.path == _IN_PYTHON,
        optimum_at=lists["OPTIMUM_AT"],
        optimum=numbers.get("OPTIMUM"),
        optimum_per_variable=numbers.get("OPTIMUM_PER_VARIABLE"),
        optimum_holds=(
            numbers.get("OPTIMUM_HOLDS_FROM", -math.inf),
            numbers.get("OPTIMUM_HOLDS_TO", math.inf),
        ),
        stated=stated_for_checks(unit, names, values),
        is_polynomial="/" not in unit.code and set(_CALLED.findall(unit.code)) <= _OF_POLYNOMIALS,
        is_several=is_several,
        objectives=_count(file, numbers, "OBJECTIVES", MOST_OBJECTIVES),
        senses=tuple(map(bool, values.get("MAXIMIZE", ()))) if is_several else (),
    )


def _count(file: SourceFile, numbers: dict[str, float], name: str, most: int) -> int:
    value = numbers.get(name, 0.0)
    if not (value.is_integer() and 0 <= value <= most):
        raise SettingError(
            f"{file.path}: {name} must be a whole number up to {most:,}, not {value}"
        )
    return int(value)


def _constraint_counts(
    file: SourceFile, numbers: dict[str, float], has_function: bool
) -> tuple[int, int]:
    inequalities = _count(file, numbers, "INEQUALITIES", MOST_CONSTRAINTS)
    equalities = _count(file, numbers, "EQUALITIES", MOST_CONSTRAINTS)
    if has_function != (inequalities + equalities > 0):
        raise SettingError(
            f"{file.path} must both define constraints(x, dim, g) and count them in INEQUALITIES "
            "or EQUALITIES, or do neither"
        )
    return inequalities, equalities


def _stated_dim(
    file: SourceFile, numbers: dict[str, float], lists: dict[str, Values | None]
) -> int | None:
    sizes = {name: len(values) for name, values in lists.items() if values and len(values) > 1}
    if stated := _count(file, numbers, "DIM", 2**24):
        sizes["DIM"] = stated
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{size} in {name}" for name, size in sizes.items())
        raise SettingError(f"{file.path} gives different numbers of variables: {counts}")
    return next(iter(sizes.values()), None)


def _stated_bounds(
    file: SourceFile, lower: tuple[float, ...] | None, upper: tuple[float, ...] | None
) -> tuple[float, float] | tuple[tuple[float, float], ...] | None:
    if lower is None and upper is None:
        return None
    if lower is None or upper is None:
        raise SettingError(f"{file.path} must set both of LOWER and UPPER, or neither")
    size = max(len(lower), len(upper))
    pairs = tuple((lower[k % len(lower)], upper[k % len(upper)]) for k in range(size))
    return pairs[0] if size == 1 else pairs
