"""Looks inside a run without making one: scores of given points, and single phases."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sso.checks import whole_number
from sso.continuous.algorithms import SSO, Algorithm
from sso.continuous.bounds import Reals
from sso.continuous.engines.choose import check_wishes
from sso.continuous.job import MOST_GENERATIONS, as_algorithm, make_job
from sso.continuous.objectives import ObjectiveLike, load_objective
from sso.continuous.problem import LARGEST_SEED, make_problem
from sso.continuous.swarm import Swarm, place_swarm
from sso.errors import SettingError
from sso.runtime.backend import Backend
from sso.runtime.choose import choose_backend


def staged_swarm(
    objective: ObjectiveLike,
    bounds: Any = None,
    *,
    dim: int | None = None,
    algorithm: str | Algorithm = "sso",
    runs: int = 1,
    first_run: int = 0,
    seed: int = 0,
    dtype: DTypeLike | None = None,
    shift: int | None = None,
    backend: str | Backend = "auto",
    block_size: int | None = None,
    lanes: int | None = None,
) -> AbstractContextManager[Swarm]:
    """A swarm on the staged engine, whose phases can be launched and whose arrays can be read.

    The arguments are those of `minimize`. Use it in a `with` block.
    """
    problem = make_problem(objective, bounds, dim, dtype, shift)
    wishes = check_wishes("staged", None, lanes, block_size)
    seed = whole_number("seed", seed, 0, LARGEST_SEED)
    device = choose_backend(backend)
    job = make_job(
        problem, as_algorithm(algorithm), device.hardware, wishes, MOST_GENERATIONS, runs, first_run
    )
    return place_swarm(job, seed, device)


def evaluate(
    objective: ObjectiveLike,
    x: ArrayLike,
    bounds: Any = None,
    *,
    dtype: DTypeLike | None = None,
    shift: int | None = None,
    backend: str | Backend = "auto",
) -> float | Reals:
    """The value at one point, or at each row of a matrix, with the bits that a run would give it.

    `dtype` defaults to float32, as in `minimize`. `bounds` matters only for where a shift lands.
    """
    try:
        points = np.asarray(x, np.float64)
    except (TypeError, ValueError) as error:
        raise SettingError(f"x must be an array of numbers: {error}") from None
    if points.ndim not in (1, 2) or points.size == 0:
        raise SettingError(f"x must be a point or rows of points, but its shape is {points.shape}")
    if bounds is None and shift is None:
        bounds = load_objective(objective).bounds or (0, 0)
    rows = np.atleast_2d(points)
    with staged_swarm(
        objective,
        bounds,
        dim=rows.shape[1],
        algorithm=SSO(pop=len(rows)),
        dtype=dtype,
        shift=shift,
        backend=backend,
    ) as swarm:
        swarm.write("x", rows)
        swarm.launch("evaluate_particles", 0)
        scores: Reals = swarm.read("score")[0]
    return float(scores[0]) if points.ndim == 1 else scores
