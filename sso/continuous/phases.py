"""Looks inside a run without making one: scores of given points, and single phases."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sso.checks import LARGEST_SEED, whole_number
from sso.continuous.algorithms import AlgorithmLike
from sso.continuous.algorithms.base import NoAlgorithm
from sso.continuous.objective import ObjectiveLike, load_objective
from sso.continuous.problem import Reals
from sso.continuous.request import Request, make_request
from sso.continuous.swarm import Swarm, place_swarm, split_scores
from sso.errors import SettingError
from sso.runtime.backend import Backend
from sso.runtime.choose import choose_backend
from sso.stopping import MOST_GENERATIONS


def staged_swarm(
    objective: ObjectiveLike,
    bounds: Any = None,
    *,
    dim: int | None = None,
    args: Any = (),
    integrality: Any = None,
    algorithm: AlgorithmLike = "sso",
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

    The arguments are those of `minimize`, but the default is the paper's algorithm. Use it in a
    `with` block.
    """
    request = make_request(
        load_objective(objective), bounds, args, dim, integrality=integrality, dtype=dtype,
        shift=shift, algorithm=algorithm, runs=runs, first_run=first_run,
        seed=whole_number("seed", seed, 0, LARGEST_SEED), generations=MOST_GENERATIONS,
        engine="staged", block_size=block_size, lanes=lanes,
    )  # fmt: skip
    return place_swarm(request, choose_backend(backend))


def evaluate(
    objective: ObjectiveLike,
    x: ArrayLike,
    bounds: Any = None,
    *,
    args: Any = (),
    dtype: DTypeLike | None = None,
    shift: int | None = None,
    fast_math: bool = False,
    backend: str | Backend = "auto",
) -> float | Reals:
    """The value at one point, or at each row of a matrix, with the bits that a run would give it.

    `dtype` has the default of `minimize`. `bounds` matters only for where a shift lands.
    """
    try:
        points = np.asarray(x, np.float64)
    except (TypeError, ValueError) as error:
        raise SettingError(f"x must be an array of numbers: {error}") from None
    if points.ndim not in (1, 2) or points.size == 0:
        raise SettingError(f"x must be a point or rows of points, but its shape is {points.shape}")
    loaded = load_objective(objective)
    if bounds is None and shift is None:
        bounds = loaded.bounds or (0, 0)
    request = make_request(
        loaded, bounds, args, points.shape[-1], dtype=dtype, shift=shift, fast_math=fast_math,
        algorithm=NoAlgorithm(),
    )  # fmt: skip
    values, _ = score_points(request, np.atleast_2d(points), choose_backend(backend))
    return float(values[0]) if points.ndim == 1 else values


def score_points(request: Request, points: Reals, backend: Backend) -> tuple[Reals, Reals]:
    """The values of an objective in CUDA C, and the violations of its file's constraints."""
    with place_swarm(request.to_evaluate(len(points)), backend) as swarm:
        swarm.write("x", points)
        swarm.enqueue_all(swarm.job.plan.launches(0, 0))
        return split_scores(swarm.read("score")[0], swarm.job.signature.constrained)
