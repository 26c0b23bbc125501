"""Times a user's `term`, `sample` or `evaluate` on a GPU, and plans again if it proves heavy.

A light one costs a few short launches. A heavy one costs one more compile, and the faster of the
two plans is kept. The choice goes into the compile cache, and no result depends on it.
"""

import json
import threading
from contextlib import suppress

from sso.continuous.engines.batched import Batched
from sso.continuous.engines.choose import candidate_plans
from sso.continuous.engines.plan import LaunchOptions, Plan
from sso.continuous.job import Job
from sso.continuous.request import Request
from sso.continuous.swarm import place_swarm
from sso.errors import LaunchRefusedError, SettingError, SizeError
from sso.runtime import cache
from sso.runtime.cuda import CudaBackend
from sso.stopping import Stopping

_LEAST_GENERATIONS = 20  # in a shorter call, the timing would show
_MOST_TIMED_GENERATIONS = 16
_SECONDS_TO_TIME = 2e-3
_CYCLES_IN_A_SECOND = 1.9e9
_LAUNCH_SECONDS = 20e-6

_HEAVY = 2.0  # times the estimate
_WORTH_KEEPING = 0.9  # of the first plan's time
_SAMPLE_COST = 1000  # instructions, at which the estimate's slope is taken

_timing = threading.Lock()  # another thread's launches would count too


def with_learnt_cost(job: Job, request: Request, backend: CudaBackend) -> Job:
    """The job itself, if the user chose its plan or the plan has no rivals."""
    signature, objective = job.signature, job.signature.objective
    left_to_us = request.options._replace(engine="auto", mapping=None) == LaunchOptions()
    if objective.built_in or signature.in_stages or job.plan.last_resort or not left_to_us:
        return job
    # Some of a run's islands cannot advance without the others.
    if request.stopping.generations < _LEAST_GENERATIONS or signature.held:
        return job
    sizes = signature.runs, signature.pop, signature.dim, signature.arg_shapes, signature.swarms
    key = ("timed choice", backend.loaded_text(job.source), repr(sizes), backend.device)
    choice = json.loads(
        cache.cached(key, lambda: json.dumps(_choose(job, request, backend)).encode())
    )
    return _replanned(job, choice[0], choice[1], backend) if choice else job


def _choose(job: Job, request: Request, backend: CudaBackend) -> tuple[float, str | None] | None:
    """The cost and the form of a better plan, if there is one."""
    with suppress(LaunchRefusedError, SizeError):
        seconds = _seconds_for_a_generation(job, request, backend)
        if seconds * _CYCLES_IN_A_SECOND < _HEAVY * job.plan.cycles:
            return None
        cost = _cost_that_explains(job, seconds * _CYCLES_IN_A_SECOND, backend)
        for form in [Batched.form] * (job.signature.objective.kind != "term") + [None]:
            with suppress(SettingError):  # the form does not fit
                other = _replanned(job, cost, form, backend)
                if _seconds_for_a_generation(other, request, backend) < _WORTH_KEEPING * seconds:
                    return cost, form
                break
    return None


def _replanned(job: Job, cost: float, form: str | None, backend: CudaBackend) -> Job:
    options = job.options._replace(cost=cost, form=form)
    other = job.with_options(options, backend.hardware)
    # A refused launch may still fall back on other forms.
    other.options = options._replace(form=None)
    return other.load(backend)


def _seconds_for_a_generation(job: Job, request: Request, backend: CudaBackend) -> float:
    stopping = Stopping(request.stopping.generations, budget=request.stopping.budget)
    to_the_end = request._replace(stopping=stopping)
    with _timing, place_swarm(to_the_end, backend, job) as swarm:

        def seconds_of(first: int, last: int) -> float:
            return backend.seconds_on_device(lambda: swarm.enqueue(first, last)) - _LAUNCH_SECONDS

        swarm.advance(0, 0)  # the first launch also loads the kernel
        once = seconds_of(1, 1)
        count = int(min(_SECONDS_TO_TIME / max(once, 1e-6), _MOST_TIMED_GENERATIONS))
        if count < 1:
            return once
        return min(seconds_of(2, 1 + count) for _ in range(3)) / count


def _cost_that_explains(job: Job, cycles: float, backend: CudaBackend) -> float:
    """In instructions for each term, sample or point. A plan's estimate is near linear in them."""

    def layout(plan: Plan) -> tuple[object, ...]:
        return plan.form, plan.lanes, plan.slots, plan.max_block, *next(plan.launches(0, 0))

    plan, options = job.plan.for_each_swarm, job.options._replace(cost=_SAMPLE_COST)
    plans = candidate_plans(job.signature.for_each_swarm(), backend.hardware, options)
    heavier = next(each for each in plans if layout(each) == layout(plan))
    return float(round(_SAMPLE_COST * (cycles - plan.cycles) / (heavier.cycles - plan.cycles)))
