"""A search in which Python scores each generation: it asks for the points, and tells the scores."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.continuous.bounds import Reals
from sso.continuous.engines.hosted import Hosted
from sso.continuous.search import Search
from sso.continuous.standing import Standing
from sso.continuous.swarm import Findings, Swarm
from sso.continuous.task import Task
from sso.result import Result
from sso.stopping import Stopping


class Turns(Search):
    """Points and scores are for all particles of all runs, end to end.

    x always holds the next generation's points, so the swarm can be saved while Python works.
    """

    most_steps = 1

    def __init__(self, swarm: Swarm, task: Task, seed: int, stopping: Stopping) -> None:
        super().__init__(swarm, task, seed, stopping)
        plan, self._shape = swarm.job.plan.for_each_swarm, swarm.job.shape
        assert isinstance(plan, Hosted)
        self._plan = plan
        self._show = (plan.for_each_particle("show_points"),)
        self._skipped = np.zeros(self._shape.runs, np.int64)  # points that needed no evaluation
        swarm.enqueue_all(swarm.job.plan.launches(0, 0))

    def ask(self) -> Reals:
        self.swarm.enqueue_all(self._show)
        return self.swarm.read("points")

    def ask_into(self, address: int) -> None:
        self.swarm.show_points_at(address)
        self.swarm.enqueue_all(self._show)
        self.swarm.backend.synchronize()

    def compiled_scores(self) -> Reals:
        """Those of an objective in CUDA C, with the sign that engines use."""
        self.swarm.enqueue_all([self._plan.for_each_particle("evaluate_particles")])
        return self.swarm.read("score")

    def tell(
        self, values: Reals, violations: Reals | None, skipped: NDArray[np.bool_] | None = None
    ) -> None:
        shape = self._shape
        scores = -values if self.task.problem.maximize else values
        if shape.constrained:
            broken = np.zeros(len(values)) if violations is None else violations
            # Or float32 could round a violation to none.
            broken = np.where(broken > 0, np.maximum(broken, np.finfo(shape.dtype).tiny), broken)
            scores = np.column_stack([scores, broken])
        if scores.dtype != shape.dtype:
            with np.errstate(over="ignore", under="ignore"):
                scores = scores.astype(shape.dtype)
        self.whole = False
        self.swarm.write("score", scores)
        self.done += 1
        self.swarm.enqueue_all(self.swarm.job.plan.launches(self.done + 1, self.done + 1))
        if skipped is not None:
            self._skipped += skipped.reshape(shape.runs, -1).sum(axis=1)
        self.whole = True

    def resume(self, done: int, evaluations: NDArray[Any]) -> None:
        super().resume(done, evaluations)
        self._skipped = super().evaluations(self.status()) - evaluations

    def evaluations(self, standing: Standing) -> NDArray[Any]:
        return np.asarray(super().evaluations(standing) - self._skipped)

    def _complete(
        self, runs: Result, findings: Findings, best: int, rule: str
    ) -> list[NDArray[Any]] | None:
        runs.run_nfev -= self._skipped
        runs.run_evals_to_target -= self._skipped
        constr = super()._complete(runs, findings, best, rule) or []
        point = runs.run_x[best : best + 1]
        constr += [constraint.violations(point)[0] for constraint in self.task.constraints]
        # What ask and tell is told may be more than the constraints here explain.
        violation = runs.run_violation.item(best)
        if not constr and (violation > 0 or math.isnan(violation)):
            return [np.array([violation])]
        return constr or None
