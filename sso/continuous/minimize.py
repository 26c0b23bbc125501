"""`minimize`: from settings to a result."""

import math
import os
import time
import weakref
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from sso.checks import whole_number
from sso.continuous.algorithms import Algorithm
from sso.continuous.engines.choose import check_wishes
from sso.continuous.engines.plan import Plan
from sso.continuous.history import read_history
from sso.continuous.job import Job, as_algorithm, make_job
from sso.continuous.objectives import ObjectiveLike
from sso.continuous.problem import LARGEST_SEED, make_problem
from sso.continuous.swarm import Swarm, place_swarm
from sso.continuous.tuner import tuner_for
from sso.errors import LaunchRefusedError
from sso.pacing import HeldInterrupt, Pace, run_in_slices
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
    job = make_job(problem, algorithm, backend.hardware, wishes, generations, runs, first_run)

    started = time.perf_counter()
    tuner = tuner_for(job, backend)
    job = tuner.fit(job, backend)
    while True:
        try:
            return _run(job, seed, backend, progress, time.perf_counter() - started)
        except LaunchRefusedError as refusal:
            job = tuner.fall_back(job, backend, refusal)


def _run(job: Job, seed: int, backend: Backend, progress: bool, tuning_seconds: float) -> Result:
    with place_swarm(job, seed, backend) as swarm, HeldInterrupt() as interrupt:
        started = time.perf_counter()
        pace = _pace(weakref.ref(swarm.module), job.plan)
        done = run_in_slices(swarm.advance, job.generations, pace, interrupt, progress)
        result = _findings(swarm, done)
        seconds = time.perf_counter() - started

    problem, algorithm = job.problem, job.algorithm
    success, message = _verdict(result.fun, done, interrupt.heard)
    result.update(
        success=success,
        message=message,
        interrupted=interrupt.heard,
        objective=problem.objective.name,
        algorithm={"name": algorithm.name, "pop": algorithm.pop, **algorithm.parameters()},
        seed=seed,
        first_run=job.first_run,
        shift=problem.shift,
        dtype="float32" if problem.dtype == np.float32 else "float64",
        backend=backend.name,
        device=backend.device,
        engine=job.plan.engine,
        form=job.plan.form,
        memory_bytes=job.layout.size,
        seconds=seconds,
        compile_seconds=tuning_seconds + swarm.compile_seconds,
    )
    return result


def _new_seed() -> int:
    # 53 bits, which every JSON reader keeps exactly.
    return int.from_bytes(os.urandom(8), "little") >> 11


@lru_cache(maxsize=256)
def _pace(module: weakref.ref[Module], plan: Plan) -> Pace:
    """Kept between calls, so that a short job that is repeated takes a single launch."""
    return Pace()


def _findings(swarm: Swarm, generations: int) -> Result:
    gbest, scores, slots = swarm.results()
    history, sampled = read_history(slots, scores, generations)
    best = scores.argmin()
    if math.isnan(scores[best]):
        # fmin passes over NaNs, and if all are NaN this gives run 0.
        best = (scores == np.fmin.reduce(scores)).argmax()
    return Result(
        x=gbest[best].copy(),
        fun=float(scores[best]),
        nit=generations,
        nfev=swarm.job.shape.pop * (generations + 1),
        run_x=gbest.copy(),
        run_fun=scores.copy(),
        history=history,
        history_generations=sampled,
    )


def _verdict(fun: float, generations: int, interrupted: bool) -> tuple[bool, str]:
    if interrupted:
        return False, f"Interrupted after {generations} generations; this is the best so far."
    if math.isnan(fun):
        return False, "The objective was NaN at every point evaluated."
    if fun == math.inf:
        return False, "The objective was infinite or NaN at every point evaluated."
    if fun == -math.inf:
        return False, "The objective reached -inf, so it has no finite minimum."
    return True, f"Finished {generations} generations."
