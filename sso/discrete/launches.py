"""Cuts generations into launches of bounded length, between which the host may stop."""

import time
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from sso.discrete.build import Memory
from sso.discrete.plan import Plan
from sso.discrete.settings import members_in
from sso.driver import Pace


class Launches:
    """Work is counted in the steps of single walks. A launch is at least one step of a wave.

    A climb may end at any step. So the pace comes from the steps that the device has really made,
    and a launch is sized as if it would make all.
    """

    def __init__(
        self, plan: Plan, memory: Memory, deadline: float, is_interrupted: Callable[[], bool]
    ) -> None:
        self._plan, self._memory = plan, memory
        self._deadline, self._is_interrupted = deadline, is_interrupted
        self._pace, self._must_stop = Pace(), False
        self._pending, self._since, self._evaluations = 0, 0.0, 0.0

    def searches_in(self, generation: int) -> int:
        job = self._memory.job
        return members_in(generation, job.pop, job.doubling, job.first_pop)

    def report(self) -> NDArray[Any]:
        """Each run's standing, with what a generation that is not whole has found. It waits."""
        job = self._memory.job
        job.reporting = True
        self._plan.launch_tally(self._memory)
        job.reporting = False
        report: NDArray[Any] = self._memory.read("standings")[1]
        self._evaluations = float(report["evaluations"].sum(dtype=float))
        return report

    def do_generation(self, generation: int) -> bool:
        """False if it was cut short. On a GPU it may not wait for its launches."""
        job, plan = self._memory.job, self._plan
        job.generation, job.first_seat = generation, 0
        seats, steps = job.runs * self.searches_in(generation), job.steps if generation else 0
        while (left := min(seats - job.first_seat, plan.rooms)) > 0:
            affordable = self._allowance() // (steps + 1)
            job.seats = min(left, max(1, affordable // plan.wave) * plan.wave)
            # Every run must have a first solution.
            if not self._walk(steps, may_stop=generation > 0 or job.first_seat >= job.runs):
                return False
            job.first_seat += job.seats
        plan.launch_tally(self._memory)
        if generation == 0:
            self.wait()
            self._pace = Pace()  # starting a walk says nothing about the time of a step
        return True

    def wait(self) -> float:
        """Returns the work that was done since the last report."""
        before = self._evaluations
        self.report()
        now, work = time.perf_counter(), self._evaluations - before
        if self._memory.job.generation:
            work /= self._plan.built.moves + 1
        if work and self._pending:
            self._pace.observe(max(1, round(work)), now - self._since)
        self._pending = 0
        self._must_stop = now >= self._deadline or self._is_interrupted()
        return work

    def _walk(self, steps: int, may_stop: bool) -> bool:
        job = self._memory.job
        job.end_step = 0
        while not (self._must_stop and may_stop):
            job.first_step = job.end_step
            job.end_step = min(steps, job.first_step + max(1, self._allowance() // job.seats))
            if not self._pending:
                self._since = time.perf_counter()
            self._plan.launch_walks(self._memory)
            self._pending += job.seats * max(1, job.end_step - job.first_step)
            all_are_over = 2 * self._pending >= self._allowance() and self.wait() == 0
            if job.end_step == steps or all_are_over:
                return True
        return False

    def _allowance(self) -> int:
        return self._pace.steps_within(self._deadline - time.perf_counter())
