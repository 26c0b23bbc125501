"""A problem: an objective on a box, in one dtype, with an optional shift of its optimum."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from sso.checks import LARGEST_SEED, flag, one_of, whole_number
from sso.continuous.bounds import Box, Reals, make_box, with_integers
from sso.continuous.objectives import Objective, ObjectiveLike, load_objective
from sso.errors import SettingError, SizeError

MOST_VARIABLES = 2**24  # float32 still holds every index
DTYPES: dict[str, np.dtype[Any]] = {name: np.dtype(name) for name in ("float32", "float64")}

# A shifted optimum keeps this share of the width from each bound.
_SHIFT_MARGIN = 0.1


class Problem(NamedTuple):
    objective: Objective
    box: Box
    dim: int
    dtype: np.dtype[Any]
    shift: int | None  # a seed
    maximize: bool = False
    python_constraints: bool = False
    arg_shapes: tuple[tuple[int, int], ...] = ()
    x0_rows: int = 0
    fast_math: bool = False

    @property
    def hosted(self) -> bool:
        return self.python_constraints or self.objective.in_python

    def check_size(self) -> None:
        if self.dim > MOST_VARIABLES:
            raise SizeError(f"dim must be at most {MOST_VARIABLES:,}, not {self.dim:,}")

    def offsets(self) -> Reals:
        """What a kernel subtracts from x before it evaluates the objective."""
        if self.shift is None:
            return np.zeros(self.dim, self.dtype)
        lowest, highest = self.shift_range()
        # NumPy keeps a bit generator's raw words the same in every version.
        unit = (np.random.PCG64(self.shift).random_raw(self.dim) >> np.uint64(11)) * 2.0**-53
        at = np.array(self.objective.optimum_at or 0.0)
        return np.asarray(lowest + unit * (highest - lowest) - at, self.dtype)

    def shift_range(self) -> tuple[Reals, Reals]:
        """Where a shifted optimum may land."""
        at = np.array(self.objective.optimum_at or 0.0)
        holds_from, holds_to = self.objective.optimum_holds
        lower, upper = self.box.asked.T
        margin = _SHIFT_MARGIN * (upper - lower)
        lowest = np.maximum(lower + margin, upper - holds_to + at)
        highest = np.minimum(upper - margin, lower - holds_from + at)
        if (lowest > highest).any():
            raise SettingError(
                f"the bounds of variable {int((lowest > highest).argmax())} are too wide to shift "
                f"{self.objective.name}, whose optimum holds only from {holds_from} to {holds_to}"
            )
        return lowest, highest


def make_problem(
    objective: ObjectiveLike | Objective,
    bounds: Any,
    dim: int | None,
    dtype: DTypeLike | None,
    shift: int | None,
    integrality: Any = None,
    maximize: bool | None = None,
) -> Problem:
    """What is None comes from the objective's file."""
    loaded = objective if isinstance(objective, Objective) else load_objective(objective)
    real = _real_dtype(("float64" if loaded.float64 else "float32") if dtype is None else dtype)
    dim = loaded.dim if dim is None else whole_number("dim", dim, 1)
    if loaded.dim not in (None, dim):
        raise SettingError(f"{loaded.name} has {loaded.dim} variables, but dim is {dim}")
    if bounds is None:
        bounds = loaded.bounds
    if bounds is None:
        where = "" if loaded.in_python else f", or set LOWER and UPPER in {loaded.path}"
        raise SettingError(f"give bounds{where}")
    box, dim = make_box(bounds, dim, real)
    integrality = loaded.integers if integrality is None else integrality
    if integrality is not None:
        box = with_integers(box, dim, integrality)
    maximize = loaded.maximize if maximize is None else flag("maximize", maximize)
    if shift is None:
        return Problem(loaded, box, dim, real, None, maximize)

    shift = whole_number("shift (a seed)", shift, 0, LARGEST_SEED)
    if loaded.in_python or loaded.integers:
        kind = "a Python function" if loaded.in_python else f"{loaded.name}, which has integers"
        raise SettingError(f"shift cannot move the optimum of {kind}")
    problem = Problem(loaded, box, dim, real, shift, maximize)
    problem.shift_range()  # refuses now, and not after a compile
    return problem


def optimum(
    objective: ObjectiveLike,
    bounds: Any = None,
    *,
    dim: int | None = None,
    dtype: DTypeLike | None = None,
    shift: int | None = None,
) -> tuple[Reals, float]:
    """The optimum that the objective's file states, after any shift: its point and its value."""
    problem = make_problem(objective, bounds, dim, dtype, shift)
    problem.check_size()
    stated = problem.objective
    value = stated.optimum_value(problem.dim)
    if stated.optimum_at is None or value is None:
        raise SettingError(f"{stated.path} does not set OPTIMUM_AT and OPTIMUM")
    x = np.array(stated.optimum_at) + problem.offsets().astype(np.float64)
    lower, upper = problem.box.asked.T
    holds_from, holds_to = stated.optimum_holds
    too_wide = (lower < holds_from) | (upper > holds_to)
    if shift is None and ((x < lower) | (x > upper) | too_wide).any():
        raise SettingError(
            f"the stated optimum of {stated.name} is not the one within these bounds"
        )
    return x.astype(problem.dtype), value


def _real_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    if isinstance(dtype, str) and dtype in DTYPES:
        return DTYPES[dtype]
    try:
        name: object = np.dtype(dtype).name
    except (TypeError, ValueError):
        name = dtype
    return DTYPES[one_of("dtype", name, DTYPES)]
