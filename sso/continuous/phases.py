"""Looks inside a run without making one: scores of given points, and single phases."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sso.checks import LARGEST_SEED, whole_number
from sso.continuous.algorithms import SSO, Algorithm, AlgorithmLike, as_algorithm
from sso.continuous.bounds import Reals
from sso.continuous.engines.choose import check_wishes
from sso.continuous.engines.plan import Wishes
from sso.continuous.job import make_job
from sso.continuous.objectives import ObjectiveLike, load_objective
from sso.continuous.standing import split_scores
from sso.continuous.swarm import Swarm, place_swarm
from sso.continuous.task import Task, make_task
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
    loaded = load_objective(objective)
    task = make_task(loaded, bounds, dim, dtype, shift, args, integrality=integrality)
    wishes = check_wishes("staged", None, lanes, block_size)
    seed = whole_number("seed", seed, 0, LARGEST_SEED)
    device = choose_backend(backend)
    return _staged(task, as_algorithm(algorithm), device, wishes, runs, first_run, seed)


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
    task = make_task(loaded, bounds, points.shape[-1], dtype, shift, args, fast_math=fast_math)
    values, _ = score_points(task, np.atleast_2d(points), choose_backend(backend))
    return float(values[0]) if points.ndim == 1 else values


def score_points(task: Task, points: Reals, backend: Backend) -> tuple[Reals, Reals]:
    """The values of an objective in CUDA C, and the violations of its file's constraints."""
    problem = task.problem._replace(maximize=False, python_constraints=False, x0_rows=0)
    plain = Task(problem, task.inputs._replace(x0=None), task.name)
    with _staged(plain, SSO(pop=len(points)), backend, Wishes("staged")) as swarm:
        swarm.write("x", points)
        swarm.launch("evaluate_particles", 0)
        return split_scores(swarm.read("score")[0], swarm.job.shape.constrained)


@contextmanager
def _staged(
    task: Task,
    algorithm: Algorithm,
    backend: Backend,
    wishes: Wishes,
    runs: int = 1,
    first_run: int = 0,
    seed: int = 0,
) -> Iterator[Swarm]:
    counts = (MOST_GENERATIONS, runs, first_run)
    job = make_job(task.problem, algorithm, backend.hardware, wishes, *counts)
    with place_swarm(job, seed, backend) as swarm:
        swarm.take_inputs(task.inputs)
        yield swarm
