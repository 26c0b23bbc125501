"""Runs a job from its first population to its result."""

import math
import time
from typing import NamedTuple

import numpy as np

from sso.continuous.history import read_history
from sso.continuous.job import Job
from sso.continuous.swarm import Findings, place_swarm
from sso.pacing import HeldInterrupt, Pace, run_in_slices
from sso.result import Result
from sso.runtime.backend import Backend, Module


class Built(NamedTuple):
    job: Job
    module: Module
    pace: Pace


class OutdatedError(Exception):
    """A file was edited after the job's kernels were built."""


def run_job(built: Built, seed: int, backend: Backend, progress: bool, unchecked: bool) -> Result:
    """If the kernels' files are `unchecked`, this checks them while the first launch runs."""
    job, module, pace = built
    description: dict[str, object]
    findings: Findings

    def advance(first: int, last: int) -> None:
        nonlocal description, findings
        swarm.enqueue(first, last)
        if first == 0:  # a card is busy now, so this work costs no time
            if unchecked and not backend.is_current(job.recipe, module):
                backend.synchronize()
                raise OutdatedError
            findings = swarm.room_for_findings()
            description = _description(job, seed, backend)
        if last < job.generations:
            backend.synchronize()
        else:
            swarm.fetch(findings)

    with place_swarm(job, seed, backend, module) as swarm, HeldInterrupt() as interrupt:
        started = time.perf_counter()
        done = run_in_slices(advance, job.generations, pace, interrupt, progress)
        if done < job.generations:
            swarm.fetch(findings)
        result = _outcome(findings, job, done, interrupt.heard)
        result.update(description, seconds=time.perf_counter() - started, compile_seconds=0.0)
    return result


def _description(job: Job, seed: int, backend: Backend) -> dict[str, object]:
    problem, algorithm = job.problem, job.algorithm
    return {
        "objective": problem.objective.name,
        "algorithm": {"name": algorithm.name, "pop": algorithm.pop, **algorithm.parameters()},
        "seed": seed,
        "first_run": job.first_run,
        "shift": problem.shift,
        "dtype": "float32" if problem.dtype.itemsize == 4 else "float64",
        "backend": backend.name,
        "device": backend.device,
        "engine": job.plan.engine,
        "form": job.plan.form,
        "memory_bytes": job.layout.size,
    }


def _outcome(findings: Findings, job: Job, generations: int, interrupted: bool) -> Result:
    _, gbest, scores, slots = findings
    history, sampled = read_history(slots, scores, generations)
    best = scores.argmin()
    if math.isnan(scores.item(best)):
        # fmin passes over NaNs, and if all are NaN this gives run 0.
        best = (scores == np.fmin.reduce(scores)).argmax()
    fun = scores.item(best)
    success, message = _verdict(fun, generations, interrupted)
    return Result(
        x=gbest[best].copy(),
        fun=fun,
        nit=generations,
        nfev=job.shape.pop * (generations + 1),
        run_x=gbest.copy(),
        run_fun=scores.copy(),
        history=history,
        history_generations=sampled,
        success=success,
        message=message,
        interrupted=interrupted,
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
