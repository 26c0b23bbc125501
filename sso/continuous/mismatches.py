"""The reasons why a call cannot resume a checkpoint. Each function gives one, or None."""

import math
from typing import Any

import numpy as np

from sso.checkpoint import FOREIGN, Arrays
from sso.continuous.bounds import Reals
from sso.continuous.constraints import total_violation
from sso.continuous.hosted import HostedSearch
from sso.continuous.multiswarm import SlicedSwarms
from sso.continuous.phases import score_points
from sso.continuous.search import Search
from sso.continuous.standing import split_scores
from sso.continuous.task import Task
from sso.stopping import Stopping

_POINTS_PROBED = 4


def other_stopping(
    header: dict[str, Any], arrays: Arrays, stopping: Stopping, task: Task
) -> str | None:
    """Under some rules, an unbroken call would not have come to the stored state."""
    done, patience = header["generation"], header["patience"]
    target = header["target"] and float(header["target"])
    if done > stopping.generations:
        return f"it is at generation {done}, and this call ends at {stopping.generations}"
    if done < 0 or (target, patience) == (stopping.target, stopping.patience):
        return None
    sign = -1 if task.problem.maximize else 1
    old, new = (-math.inf if each is None else sign * each for each in (target, stopping.target))
    scores = arrays["gbest_score"].astype(np.float64)
    values, violations = split_scores(scores, scores.ndim > 1)
    later_target = new <= old or not ((violations == 0) & (values <= new)).any()
    more_patience = (stopping.patience or math.inf) >= (patience or done + 1)
    if later_target and more_patience and (arrays["generations"] == done).all():
        return None
    return (
        f"it was made with target={target} and patience={patience}. They can be relaxed, "
        "but only while all runs stand at the same generation"
    )


def other_values(arrays: Arrays, search: Search) -> str | None:
    """For code that is not known to be the same: some stored points are scored again."""
    task, shape = search.task, search.swarm.job.shape
    if task.function is None and task.problem.objective.in_python:
        return None  # ask and tell has nothing to score them with
    # Sliced swarms void their pBests' scores at each exchange.
    probed = "gbest" if isinstance(shape.swarms, SlicedSwarms) else "pbest"
    scores = arrays[f"{probed}_score"].reshape(-1, *shape.score)
    order = np.lexsort(split_scores(scores, shape.constrained))
    picked = order[np.unique(np.linspace(0, len(order) - 1, _POINTS_PROBED).astype(int))]
    points = arrays[probed].reshape(-1, shape.dim)[picked]
    values, violations = split_scores(scores[picked], shape.constrained)
    feasible, seen = violations == 0, task.problem.box.rounded(points)
    values = (-values if task.problem.maximize else values)[feasible]

    def in_cuda_c() -> tuple[Reals, Reals]:
        return score_points(task, points, search.swarm.backend)

    def violations_now() -> Reals:
        in_file = in_cuda_c()[1] if shape.constraints else 0
        return np.asarray(total_violation(task.constraints, seen) + in_file, np.float64)

    def values_now() -> Reals:
        if task.function and isinstance(search, HostedSearch):
            return search.values_at(seen[feasible]) if feasible.any() else values
        return np.compress(feasible, in_cuda_c()[0])

    for name, then, score in (
        ("constraints", violations, violations_now),
        ("objective", values, values_now),
    ):
        now = score()
        # A noisy function differs even from itself, so its values prove nothing.
        if not _close(now, then, shape.dtype) and _close(score(), now, shape.dtype):
            return f"{FOREIGN} its {name} gave other values"
    return None


def _close(a: Reals, b: Reals, dtype: np.dtype[Any]) -> bool:
    """A vectorized function's last bits may depend on the batch."""
    tolerance = 1e-5 if dtype == np.float32 else 1e-11
    with np.errstate(over="ignore"):
        return np.allclose(a.astype(dtype), b.astype(dtype), tolerance, atol=0, equal_nan=True)
