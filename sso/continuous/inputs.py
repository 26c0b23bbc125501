"""The numbers that a call brings to the device besides its problem: `args` and `x0`."""

from typing import Any, NamedTuple

import numpy as np

from sso.continuous.bounds import Reals
from sso.continuous.layout import MOST_ARGS
from sso.continuous.problem import Problem
from sso.errors import SettingError, SettingTypeError, SizeError

DEFAULT_EQUALITY_TOL = 1e-4  # as in the CEC 2006 benchmark of constrained problems
MOST_ARG_ENTRIES = 2**30  # in one array; kernels index it with an int


class Inputs(NamedTuple):
    """Matrices in the run's dtype."""

    args: tuple[Reals, ...] = ()
    x0: Reals | None = None
    equality_tol: float = DEFAULT_EQUALITY_TOL

    def added_to(self, problem: Problem) -> Problem:
        """Their sizes decide the layout, and their values do not."""
        if not self.args and self.x0 is None:
            return problem
        return problem._replace(
            arg_shapes=tuple((array.shape[0], array.shape[1]) for array in self.args),
            x0_rows=0 if self.x0 is None else len(self.x0),
        )


def as_tuple(args: Any) -> tuple[Any, ...]:
    """As SciPy takes them, in a tuple or a list. Anything else is a single argument."""
    return tuple(args) if isinstance(args, tuple | list) else () if args is None else (args,)


def as_numbers(name: str, values: Any) -> Reals:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise SettingError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise SettingTypeError(f"{name} must hold real numbers, but its dtype is {array.dtype}")
    if np.ma.is_masked(values):
        raise SettingError(f"{name} has masked entries; fill or remove them")
    return array


def device_args(args: tuple[Any, ...], problem: Problem) -> tuple[Reals, ...]:
    objective, use = problem.objective, problem.objective.args
    if args and not use.taken:
        raise SettingError(f"{objective.name} takes no args, but {len(args)} were given")
    if len(args) < use.needed:
        raise SettingError(
            f"{objective.path} reads args[{use.needed - 1}], but args has {len(args)} arrays"
        )
    if not args:
        return ()
    if len(args) > MOST_ARGS:
        raise SizeError(f"args may have at most {MOST_ARGS} arrays, not {len(args)}")
    arrays = tuple(_matrix(f"args[{k}]", arg, problem.dtype) for k, arg in enumerate(args))
    for k in sorted(use.read_by_index):
        rows = len(arrays[k])
        if objective.kind == "sample" and rows != len(arrays[0]):
            raise SettingError(
                f"args[0] has {len(arrays[0])} rows, one for each sample, but args[{k}] has {rows}"
            )
        if objective.kind == "term" and arrays[k].size < problem.dim - use.reach:
            raise SettingError(
                f"args[{k}] is read for each of {problem.dim} variables, "
                f"but has {arrays[k].size} entries"
            )
    return arrays


def _matrix(name: str, values: Any, dtype: np.dtype[Any]) -> Reals:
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


def starting_points(x0: Any, problem: Problem) -> Reals:
    points = np.atleast_2d(as_numbers("x0", x0)).astype(np.float64)
    if points.ndim > 2 or points.shape[1] != problem.dim or len(points) == 0:
        raise SettingError(
            f"x0 must be a point of {problem.dim} variables, or rows of such points, "
            f"but its shape is {np.shape(x0)}"
        )
    box = problem.box
    lower, upper = np.broadcast_to(box.asked, (problem.dim, 2)).T
    outside = ~((lower <= points) & (points <= upper))
    if outside.any():
        row, index = np.argwhere(outside)[0]
        raise SettingError(
            f"x0 has {points[row, index]} for variable {index}, "
            f"which is outside its bounds ({lower[index]}, {upper[index]})"
        )
    return np.asarray(np.clip(points.astype(problem.dtype), box.lower, box.upper))
