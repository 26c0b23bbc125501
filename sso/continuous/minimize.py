"""`minimize`: from settings to a result."""

import os
import time
import weakref
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

from numpy.typing import DTypeLike

from sso.checks import whole_number
from sso.continuous.algorithms import Algorithm
from sso.continuous.bounds import MOST_PAIRS_KEPT
from sso.continuous.engines.choose import check_wishes
from sso.continuous.engines.plan import Plan
from sso.continuous.job import Job, as_algorithm, check_counts, make_job
from sso.continuous.objectives import ObjectiveLike
from sso.continuous.problem import LARGEST_SEED, make_problem
from sso.continuous.run import Built, OutdatedError, run_job
from sso.continuous.tuner import tuner_for
from sso.errors import LaunchRefusedError
from sso.pacing import Pace
from sso.result import Result
from sso.runtime.backend import Backend, Module
from sso.runtime.choose import choose_backend


def minimize(
    objective: ObjectiveLike,
    bounds: Any = None,
    *,
    dim: int | None = None,
    algorithm: str | Algorithm = "sso",
    generations: int = 1000,
    runs: int = 1,
    first_run: int = 0,
    seed: int | None = None,
    dtype: DTypeLike | None = None,
    shift: int | None = None,
    backend: str | Backend = "auto",
    engine: str = "auto",
    form: str | None = None,
    block_size: int | None = None,
    lanes: int | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Result:
    """Minimizes an objective within bounds, in one or many independent runs.

    Args:
        objective: A built-in's name, or the path of a .cu file.
        bounds: One (lower, upper) pair for all variables, a pair for each, or a
            `scipy.optimize.Bounds`. The default is the objective's own.
        dim: The number of variables, unless `bounds` gives it.
        algorithm: A settings object such as `SSO(pop=100)`, or its name.
        generations: How many follow the first population.
        runs: How many independent runs to make.
        first_run: The index of the first run. A run is the same in any batch.
        seed: From 0 to 2**64 - 1. Without one, a new one is drawn and recorded in the result.
        dtype: float32, the default, or float64.
        shift: A seed that moves the optimum to a random place within the bounds.
        backend: "auto", "cuda", "cpu", or a back end object.
        engine: "auto", "fused" or "staged".
        form: Forces "resident", "ahead", "sweeping" or "streaming" on a GPU.
        block_size: Threads in a GPU block.
        lanes: GPU threads that share a particle.
        threads: The most that the cpu back end may use.
        progress: Whether a long run draws a bar, if standard error is a terminal.

    Nothing from `backend` on changes the values found. Ctrl-C ends the call early with the best so
    far, and sets `interrupted` in the result.
    """
    problem = make_problem(objective, bounds, dim, dtype, shift)
    algorithm = as_algorithm(algorithm)
    wishes = check_wishes(engine, form, lanes, block_size)
    seed = _new_seed() if seed is None else whole_number("seed", seed, 0, LARGEST_SEED)
    if algorithm.sequential and backend == "auto":
        backend = "cpu"
    backend = choose_backend(backend, threads)
    counts = check_counts(generations, runs, first_run)

    # A call that differs from an earlier one only in its seed starts at once.
    settings = (weakref.ref(backend), problem, algorithm, wishes, counts)
    earlier = _earlier_call(*settings) if len(problem.box.lower) <= MOST_PAIRS_KEPT else _Call()
    if earlier.built:
        try:
            return run_job(earlier.built, seed, backend, progress, unchecked=True)
        except (OutdatedError, LaunchRefusedError):
            earlier.built = None

    job = make_job(problem, algorithm, backend.hardware, wishes, *counts)
    started = time.perf_counter()
    tuner = tuner_for(job, backend)
    job = tuner.fit(job, backend)
    while True:
        built = _build(job, backend)
        compile_seconds = time.perf_counter() - started
        try:
            result = run_job(built, seed, backend, progress, unchecked=False)
        except LaunchRefusedError as refusal:
            job = tuner.fall_back(job, backend, refusal)
        else:
            earlier.built, result.compile_seconds = built, compile_seconds
            return result


def _new_seed() -> int:
    # 53 bits, which every JSON reader keeps exactly.
    return int.from_bytes(os.urandom(8), "little") >> 11


class _Call:
    built: Built | None = None


@lru_cache(maxsize=64)
def _earlier_call(*settings: Hashable) -> _Call:
    return _Call()


def _build(job: Job, backend: Backend) -> Built:
    with backend.active():
        job.check_fits(backend)
        module = backend.load(job.recipe)
    return Built(job, module, _pace(weakref.ref(module), job.plan))


@lru_cache(maxsize=256)
def _pace(module: weakref.ref[Module], plan: Plan) -> Pace:
    """Kept between calls, so that a short job that is repeated takes a single launch."""
    return Pace()
