"""Gets a call its kernels: those of an earlier call, or newly planned, tuned and compiled."""

import time
import weakref
from collections.abc import Hashable
from functools import lru_cache

from sso.continuous.algorithms import Algorithm
from sso.continuous.bounds import MOST_PAIRS_KEPT
from sso.continuous.engines.plan import Plan, Wishes
from sso.continuous.job import Job, make_job
from sso.continuous.mixed import CardSide
from sso.continuous.multiswarm import Swarms
from sso.continuous.naive import Evaluator
from sso.continuous.run import Built, Call, run_job
from sso.continuous.search import OutdatedError
from sso.continuous.tuner import tuner_for
from sso.driver import Pace
from sso.errors import LaunchRefusedError
from sso.result import Result
from sso.runtime.backend import Backend, Module


def build_and_run(
    call: Call,
    algorithm: Algorithm,
    swarms: Swarms | None,
    wishes: Wishes,
    counts: tuple[int, int, int],
    helper: Backend | None = None,
) -> Result:
    """With a `helper`, the call's back end is the host, and that one does some of the work."""
    problem, backend = call.task.problem, call.backend

    # A call that differs from an earlier one only in values, such as its seed, starts at once.
    # It learns of an edited file only after its first launch, so it must leave no trace till then.
    unusual = problem.hosted or call.checkpoint or helper
    repeatable = not (unusual or len(problem.box.lower) > MOST_PAIRS_KEPT)
    settings = (weakref.ref(backend), problem, algorithm, swarms, wishes, counts)
    earlier = _earlier_call(*settings) if repeatable else _EarlierCall()
    if earlier.built:
        try:
            return run_job(earlier.built, call, unchecked=True)
        except (OutdatedError, LaunchRefusedError):
            earlier.built = None

    job = make_job(problem, algorithm, backend.hardware, wishes, *counts, swarms)
    started = time.perf_counter()
    tuner = tuner_for(job, backend)
    job = tuner.fit(job, backend)
    while True:
        built = _build(job, backend, helper)
        compile_seconds = time.perf_counter() - started
        try:
            result = run_job(built, call, unchecked=False)
        except LaunchRefusedError as refusal:
            job = tuner.fall_back(job, backend, refusal)
        else:
            earlier.built, result.compile_seconds = built, compile_seconds
            return result


class _EarlierCall:
    built: Built | None = None


@lru_cache(maxsize=64)
def _earlier_call(*settings: Hashable) -> _EarlierCall:
    return _EarlierCall()


def _build(job: Job, backend: Backend, helper: Backend | None) -> Built:
    with backend.active():
        job.check_fits(backend)
        module = backend.load(job.recipe)
    if helper:
        side = CardSide.build(job, helper) if job.wishes.mapping else Evaluator.build(job, helper)
        return Built(job, module, Pace(), side)
    return Built(job, module, _pace(weakref.ref(module), job.plan))


@lru_cache(maxsize=256)
def _pace(module: weakref.ref[Module], plan: Plan) -> Pace:
    """Kept between calls, so that a short job that is repeated takes a single launch."""
    return Pace()
