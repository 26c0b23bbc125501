"""A problem is an objective on a box, in one dtype, with an optional shift of its optimum."""

import struct
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sso.checks import LARGEST_SEED, as_numbers, flag, one_of, whole_number
from sso.continuous.objective import Objective, ObjectiveLike, load_objective
from sso.errors import SettingError, SettingTypeError, SizeError

MOST_VARIABLES = 2**24  # float32 still holds every index
DTYPES: dict[str, np.dtype[Any]] = {name: np.dtype(name) for name in ("float32", "float64")}

# A shifted optimum keeps this share of the width from each bound.
_SHIFT_MARGIN = 0.1


Reals = NDArray[np.floating[Any]]

_MOST_PAIRS_KEPT = 4096  # between calls, where larger boxes would hoard memory
_FORMS = "a (lower, upper) pair, one such pair for each variable, or a scipy.optimize.Bounds"


@dataclass(frozen=True, eq=False)
class Box:
    """The user's bounds, rounded inwards to the dtype.

    Each array has an entry for each variable, or a single one that all variables share.
    """

    asked: Reals  # the user's (lower, upper) rows, in float64
    lower: Reals
    upper: Reals
    width: Reals  # lower + width <= upper holds exactly, so a kernel needs no clamp
    integer: NDArray[np.bool_] | None = None  # these reach half a unit past their end values

    @property
    def common(self) -> bool:
        return len(self.lower) == 1

    def rounded(self, points: Reals) -> Reals:
        """A copy of the points as the user sees them, with whole numbers for the integers."""
        if self.integer is None:
            return points.copy()
        return np.where(self.integer, np.rint(points) + 0, points)


class Problem(NamedTuple):
    objective: Objective
    box: Box
    dim: int
    dtype: np.dtype[Any]
    shift: int | None  # a seed
    maximize: bool = False

    def offsets(self) -> Reals:
        """What a kernel subtracts from x before it evaluates the objective."""
        if self.shift is None:
            return np.zeros(self.dim, self.dtype)
        lowest, highest = self.shift_range()
        # NumPy keeps a bit generator's raw words the same in every version.
        unit = (np.random.PCG64(self.shift).random_raw(self.dim) >> np.uint64(11)) * 2.0**-53
        at = np.array(self.objective.optimum_at or 0.0)
        return np.asarray(lowest + unit * (highest - lowest) - at, self.dtype)

    def starting_points(self, x0: Any) -> Reals:
        """`x0` as rows in the dtype."""
        points = np.atleast_2d(as_numbers("x0", x0)).astype(np.float64)
        if points.ndim > 2 or points.shape[1] != self.dim or len(points) == 0:
            raise SettingError(
                f"x0 must be a point of {self.dim} variables, or rows of such points, "
                f"but its shape is {np.shape(x0)}"
            )
        box = self.box
        lower, upper = np.broadcast_to(box.asked, (self.dim, 2)).T
        outside = ~((lower <= points) & (points <= upper))
        if outside.any():
            row, index = np.argwhere(outside)[0]
            raise SettingError(
                f"x0 has {points[row, index]} for variable {index}, "
                f"which is outside its bounds ({lower[index]}, {upper[index]})"
            )
        return np.asarray(np.clip(points.astype(self.dtype), box.lower, box.upper))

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


def check_dim(dim: int) -> None:
    if dim > MOST_VARIABLES:
        raise SizeError(f"dim must be at most {MOST_VARIABLES:,}, not {dim:,}")


def make_problem(
    objective: Objective,
    bounds: Any,
    dim: int | None,
    dtype: DTypeLike | None,
    shift: int | None,
    integrality: Any = None,
    maximize: bool | None = None,
    args: tuple[Any, ...] | None = None,
) -> Problem:
    """What is None comes from the objective's file."""
    real = _real_dtype(("float64" if objective.float64 else "float32") if dtype is None else dtype)
    dim = objective.dim if dim is None else whole_number("dim", dim, 1)
    if objective.dim not in (None, dim):
        raise SettingError(f"{objective.name} has {objective.dim} variables, but dim is {dim}")
    if bounds is None:
        bounds = objective.bounds
    if bounds is None:
        where = "" if objective.in_python else f", or set LOWER and UPPER in {objective.path}"
        raise SettingError(f"give bounds{where}")
    box, dim = make_box(bounds, dim, real)
    integrality = objective.integers if integrality is None else integrality
    if integrality is not None:
        box = with_integers(box, dim, integrality)
    maximize = objective.maximize if maximize is None else flag("maximize", maximize)
    if args is not None:
        objective = objective.with_arrays(args or objective.arrays, dim, real)
    if shift is None:
        return Problem(objective, box, dim, real, None, maximize)

    shift = whole_number("shift (a seed)", shift, 0, LARGEST_SEED)
    if objective.in_python or objective.integers:
        kind = (
            "a Python function" if objective.in_python else f"{objective.name}, which has integers"
        )
        raise SettingError(f"shift cannot move the optimum of {kind}")
    problem = Problem(objective, box, dim, real, shift, maximize)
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
    problem = make_problem(load_objective(objective), bounds, dim, dtype, shift)
    check_dim(problem.dim)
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


def make_box(bounds: Any, dim: int | None, dtype: np.dtype[Any]) -> tuple[Box, int]:
    """Returns the box and the number of variables."""
    if dim and type(bounds) is tuple and tuple(map(type, bounds)) == (float, float):
        return _kept_box(struct.pack("dd", *bounds), dtype), dim  # the usual case, quickly
    pairs = _as_pairs(bounds, dim)
    if pairs.ndim == 1:
        if dim is None:
            raise SettingError("give dim, the number of variables, or bounds for each variable")
        return _kept_box(pairs.tobytes(), dtype), dim
    if len(pairs) == 0:
        raise SettingError("bounds is empty, and a problem needs at least 1 variable")
    if dim is not None and dim != len(pairs):
        odd_one = "has no bounds" if dim > len(pairs) else "is one too many"
        raise SettingError(
            f"dim is {dim}, but bounds has {len(pairs)} pairs: "
            f"variable {min(dim, len(pairs))} {odd_one}"
        )
    if (pairs == pairs[0]).all():
        return _kept_box(pairs[0].tobytes(), dtype), len(pairs)
    if len(pairs) <= _MOST_PAIRS_KEPT:
        return _kept_box(pairs.tobytes(), dtype), len(pairs)
    return _rounded_box(pairs, dtype), len(pairs)


def with_integers(box: Box, dim: int, integrality: Any) -> Box:
    """The box in which rounding gives each whole number of an integer's range an equal share."""
    flags = _as_floats(integrality)
    if flags is None or not np.isin(flags, (0, 1)).all():
        raise SettingError(f"integrality must be True or False for each variable: {integrality!r}")
    if flags.shape not in ((), (1,), (dim,)):
        raise SettingError(
            f"integrality has the shape {flags.shape}, but there are {dim} variables"
        )
    if not flags.any():
        return box
    marks = flags.astype(np.bool_).tobytes()[: 1 if flags.all() else dim]
    widen = _widened if dim <= _MOST_PAIRS_KEPT else _widened.__wrapped__
    return widen(box, marks)


@lru_cache(maxsize=64)
def _widened(box: Box, marks: bytes) -> Box:
    dtype, size = box.lower.dtype, max(len(marks), len(box.lower))
    integer = np.broadcast_to(np.frombuffer(marks, np.bool_), size)
    asked = np.broadcast_to(box.asked, (size, 2))
    first, last = np.ceil(asked[:, 0]), np.floor(asked[:, 1])
    _refuse(asked, integer & (first > last), "hold no whole number, and it is an integer")
    # Beyond this, the dtype has no numbers between the whole ones.
    largest = 2.0 ** (np.finfo(dtype).nmant - 1)
    too_large = integer & (np.maximum(-first, last) > largest)
    _refuse(asked, too_large, f"are beyond ±{largest:,.0f}, the limit for a {dtype} integer")
    reach = np.column_stack([np.nextafter(first - 0.5, last), np.nextafter(last + 0.5, first)])
    wide = _rounded_box(np.where(integer[:, None], reach, asked), dtype)
    return Box(asked, wide.lower, wide.upper, wide.width, integer)


def _as_pairs(bounds: Any, dim: int | None) -> Reals:
    if hasattr(bounds, "lb") and hasattr(bounds, "ub"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
        # SciPy stores scalar bounds as arrays of one entry.
        bounds = bounds[0] if len(bounds) == 1 and dim else bounds
    if isinstance(bounds, str | bytes | dict | set) or not np.iterable(bounds):
        raise SettingTypeError(f"bounds must be {_FORMS}, not {bounds!r}")
    entries = bounds if isinstance(bounds, np.ndarray) else list(bounds)
    pairs = _as_floats(entries)
    if pairs is not None and (pairs.shape == (0,) or (pairs.ndim <= 2 and pairs.shape[-1] == 2)):
        return pairs if pairs.size else pairs.reshape(0, 2)
    for index, entry in enumerate(entries):
        pair = _as_floats(entry)
        if pair is None or pair.shape != (2,):
            raise SettingError(f"variable {index} has the bounds {entry!r}; give {_FORMS}")
    raise SettingError(f"bounds must be {_FORMS}")


def _as_floats(values: Any) -> Reals | None:
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return None


@lru_cache(maxsize=64)
def _kept_box(pairs: bytes, dtype: np.dtype[Any]) -> Box:
    return _rounded_box(np.frombuffer(pairs).reshape(-1, 2), dtype)


def _refuse(pairs: Reals, where: NDArray[np.bool_] | np.bool_, fault: str) -> None:
    if where.any():
        index = int(where.argmax())
        lower, upper = pairs[index].tolist()
        raise SettingError(f"the bounds ({lower}, {upper}) of variable {index} {fault}")


def _rounded_box(pairs: Reals, dtype: np.dtype[Any]) -> Box:
    refuse = partial(_refuse, pairs)
    refuse(~np.isfinite(pairs).all(axis=1), "must be finite numbers")
    refuse(pairs[:, 0] > pairs[:, 1], "are reversed: the lower is above the upper")
    fix = "; use dtype float64" if dtype == np.float32 else ""
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        lower, upper = pairs.T.astype(dtype)
        refuse(~np.isfinite(upper - lower), f"are too wide for {dtype}{fix}")
        lower = np.where(lower < pairs[:, 0], np.nextafter(lower, dtype.type(np.inf)), lower)
        upper = np.where(upper > pairs[:, 1], np.nextafter(upper, dtype.type(-np.inf)), upper)
        refuse(lower > upper, f"hold no {dtype} number{fix}")
        # The difference may have been rounded up, and one step towards 0 undoes that.
        width = np.nextafter(upper - lower, dtype.type(0))
    return Box(pairs, lower, upper, width)
