"""Corrects a job's plan by what the compiler and the card make of it, and remembers that.

engines/choose.py plans from the shape and the card's attributes alone, and so guesses how many
registers the objective and the rule need.
"""

import weakref
from functools import lru_cache

from sso.continuous.engines.plan import Plan, Wishes
from sso.continuous.job import Job
from sso.continuous.objectives import Objective
from sso.errors import LaunchRefusedError
from sso.runtime.backend import Backend

# So little stays in the cache, and costs less than a roomier layout.
_HARMLESS_SPILL_BYTES = 48
_MOST_SPARE_REGISTERS = 128


class Tuner:
    """For one kind of job on one back end."""

    def __init__(self) -> None:
        self._wishes: Wishes | None = None

    def fit(self, job: Job, backend: Backend) -> Job:
        if self._wishes is None:
            self._wishes = _with_enough_registers(job, backend).wishes
        return job if self._wishes == job.wishes else job.replan(backend.hardware, self._wishes)

    def fall_back(self, job: Job, backend: Backend, refusal: LaunchRefusedError) -> Job:
        """The best plan in a form that the card has not refused yet."""
        if job.wishes.form or job.plan.last_resort:
            raise refusal
        self._wishes = job.wishes._replace(refused=(*job.wishes.refused, job.plan.form))
        return job.replan(backend.hardware, self._wishes)


def tuner_for(job: Job, backend: Backend) -> Tuner:
    return _tuner(weakref.ref(backend), job.plan, job.problem.objective)


@lru_cache(maxsize=256)
def _tuner(backend: weakref.ref[Backend], plan: Plan, objective: Objective) -> Tuner:
    return Tuner()


def _with_enough_registers(job: Job, backend: Backend) -> Job:
    """If the kernel spills, tries the plan that leaves room for that."""

    def spilled_bytes(job: Job) -> int:
        return backend.load(job.recipe).local_bytes(job.plan.kernel)

    if job.plan.last_resort or job.wishes.form or job.wishes.lanes:
        return job
    with backend.active():
        job.check_fits(backend)
        spilled = spilled_bytes(job)
        if spilled <= _HARMLESS_SPILL_BYTES:
            return job
        for spare in range(min(spilled // 4, 48) + 8, _MOST_SPARE_REGISTERS, 16):
            roomier = job.replan(backend.hardware, job.wishes._replace(spare_registers=spare))
            if roomier.recipe != job.recipe:
                break
        # An array in the objective lies in local memory under any plan.
        helps = not roomier.plan.last_resort and spilled_bytes(roomier) <= spilled // 2
        return roomier if helps else job
