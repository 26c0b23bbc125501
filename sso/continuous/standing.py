"""Where each run stands, from what the device keeps. It mirrors kernels/swarm/stopping.cuh."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sso.continuous.bounds import Reals
from sso.continuous.problem import Problem
from sso.stopping import Stopping


class Standing(NamedTuple):
    generations: NDArray[np.int64]  # that each has done
    reached: NDArray[np.bool_]  # the target
    stopped: NDArray[np.bool_]  # by that, or by patience


def split_scores(scores: Reals, constrained: bool) -> tuple[Reals, Reals]:
    """Values and violations."""
    if constrained:
        return scores[..., 0], scores[..., 1]
    return scores, np.zeros(scores.shape, scores.dtype)


def engine_target(target: float | None, problem: Problem) -> float | None:
    """The largest number of the dtype that meets the target, with the sign that engines use."""
    if target is None:
        return None
    wanted = -target if problem.maximize else target
    with np.errstate(over="ignore", under="ignore"):
        near: Any = problem.dtype.type(wanted)
        return float(near if float(near) <= wanted else np.nextafter(near, -near.dtype.type("inf")))


def standing_of(
    values: Reals,
    violations: Reals,
    improved_at: NDArray[Any],
    done: int,
    stopping: Stopping,
    problem: Problem,
) -> Standing:
    """After the launches up to generation `done`."""
    target = engine_target(stopping.target, problem)
    reached = (violations == 0) & (values <= (np.nan if target is None else target))
    waits = done + 1 if stopping.patience is None else stopping.patience
    final = improved_at.astype(np.int64) + np.where(reached, 0, waits)
    return Standing(np.minimum(final, done), reached, final <= done)


def best_run(values: Reals, violations: Reals | None) -> int:
    """By the feasibility rules. NaN is worst, and a tie goes to the first."""
    if violations is None:
        best = int(values.argmin())
        if not math.isnan(values.item(best)):
            return best
        violations = np.zeros_like(values)
    return int(np.lexsort((np.where(violations == 0, values, 0), violations))[0])
