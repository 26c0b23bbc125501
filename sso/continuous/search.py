"""A call's runs in progress: how they advance on the device, and what they have found so far."""

import time
from typing import Any

from numpy.typing import NDArray

from sso.continuous import outcome
from sso.continuous.standing import Standing, best_run, engine_target, split_scores, standing_of
from sso.continuous.swarm import Findings, Swarm
from sso.continuous.task import Task
from sso.result import Result
from sso.stopping import Stopping

_MOST_SINGLE_STEPS = 128  # launches go on until the host sees that all runs have stopped


class OutdatedError(Exception):
    """A file was edited after the job's kernels were built."""


class Search:
    most_steps = 2**30  # in one call of `advance`

    def __init__(self, swarm: Swarm, task: Task, seed: int, stopping: Stopping) -> None:
        self.swarm, self.task, self.seed, self.stopping = swarm, task, seed, stopping
        self.done = -1  # the last generation; 0 is the first population
        self.whole = True  # whether the swarm stands between two generations, and so can be saved
        self.runs_end_apart = stopping.for_each_run
        self.unchecked = False  # if set, the kernels' files are checked during the first launch
        self.started = time.perf_counter()
        self._fetched: tuple[Findings, Result] | None = None
        swarm.take_inputs(task.inputs)
        # The swarms of a run are judged together, and that happens between launches.
        self._singly = stopping.for_each_run and swarm.job.shape.swarms is not None
        if self._singly:
            self.most_steps = min(self.most_steps, _MOST_SINGLE_STEPS)
        if stopping.for_each_run:
            swarm.stop_at(engine_target(stopping.target, task.problem), stopping.patience)

    def advance(self, last: int) -> None:
        """Does the generations up to `last`, and waits for them."""
        swarm, is_final = self.swarm, last == self.stopping.generations
        self.whole = False
        for first in range(self.done + 1, last + 1) if self._singly else [self.done + 1]:
            swarm.enqueue_all(swarm.job.plan.launches(first, first if self._singly else last))
        # A card is busy now, so this check and the start of `_fetch` cost no time.
        if self.unchecked:
            self.unchecked = False
            if not swarm.backend.is_current(swarm.job.recipe, swarm.module):
                swarm.backend.synchronize()
                raise OutdatedError
        if is_final:
            self._fetched = self._fetch(last)
        else:
            swarm.backend.synchronize()
        self.done, self.whole = last, True

    def resume(self, done: int, evaluations: NDArray[Any]) -> None:
        """After the swarm's arrays have been written."""
        self.swarm.enqueue_all(self.swarm.job.plan.launches_to_resume())
        self.done = done

    def evaluations(self, standing: Standing) -> NDArray[Any]:
        return (standing.generations + 1) * self.swarm.job.shape.pop

    def status(self) -> Standing:
        swarm = self.swarm
        scores = split_scores(swarm.read("gbest_score"), swarm.job.shape.constrained)
        improved_at = swarm.read("improved_at")
        return standing_of(*scores, improved_at, self.done, self.stopping, self.task.problem)

    def best_value(self) -> float:
        scores = split_scores(self.swarm.read("gbest_score"), self.swarm.job.shape.constrained)
        value = float(scores[0][best_run(*scores)])
        return -value if self.task.problem.maximize else value

    def result(self, rule: str) -> Result:
        """As of now, if `rule` ends the runs that have not ended themselves."""
        job = self.swarm.job
        findings, result = self._fetched or self._fetch(self.done)
        self._fetched = None  # the result keeps that memory
        outcome.fill_runs(result, findings, job, self.stopping, rule)
        best = outcome.best_of(findings, job)
        constr = self._complete(result, findings, best, rule)
        outcome.fill_best(result, best, constr, rule)
        outcome.judge(result, self.stopping)
        result["seconds"] = time.perf_counter() - self.started
        return result

    def _complete(
        self, runs: Result, findings: Findings, best: int, rule: str
    ) -> list[NDArray[Any]] | None:
        """Adds to the runs what the device does not know, and gives the best point's `constr`."""
        return [findings.violations[best].copy()] if self.swarm.job.shape.constraints else None

    def _fetch(self, done: int) -> tuple[Findings, Result]:
        swarm = self.swarm
        findings = swarm.room_for_findings()
        result = outcome.blank_result(swarm.job, done)
        result.update(outcome.description(swarm.job, self.task.name, self.seed, swarm.scored_on))
        result.update(target=self.stopping.target, seconds=0.0, compile_seconds=0.0)
        swarm.fetch(findings)
        return findings, result
