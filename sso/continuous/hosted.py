"""A search whose turns are scored by the task's own Python objective or constraints."""

import contextlib
import math
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.continuous.bounds import Reals
from sso.continuous.callables import PythonFunction
from sso.continuous.constraints import total_violation
from sso.continuous.device_arrays import DeviceArrays
from sso.continuous.swarm import Findings, Swarm
from sso.continuous.task import Task
from sso.continuous.turns import Turns
from sso.driver import SLICE_SECONDS, HeldInterrupt
from sso.result import Result
from sso.stopping import Stopping

Mask = NDArray[np.bool_]


class HostedSearch(Turns):
    """As in SciPy, a Python objective is evaluated only at feasible points."""

    def __init__(
        self, swarm: Swarm, task: Task, seed: int, stopping: Stopping, interrupt: HeldInterrupt
    ) -> None:
        function = task.function
        on_device = function is not None and function.arrays != "numpy"
        self._arrays = (
            DeviceArrays(function.arrays, swarm.backend) if function and on_device else None
        )
        super().__init__(swarm, task, seed, stopping)
        self._interrupt = interrupt
        self._slow = True  # until a generation proves quick
        self._cut_short: tuple[Reals, Reals | None, Mask] | None = None

    def advance(self, last: int) -> None:
        """A slow generation may be cut short by Ctrl-C or `max_time`, and then `done` stays."""
        function, running = self.task.function, self._running()
        if function is None:
            scores = self.compiled_scores()
            values = -scores[:, 0] if self.task.problem.maximize else scores[:, 0]
            self.tell(values, scores[:, 1] + self._violations(self.ask(), running))
            return
        points, violations, wanted = self._points(), None, running
        if self.task.constraints:
            on_host = self._arrays.to_host(points) if self._arrays else points
            violations = self._violations(on_host, running)
            wanted = violations == 0
        rows = None if wanted is None or wanted.all() else np.flatnonzero(wanted)
        chosen = points if rows is None else points[rows]
        found = self._evaluate(function, chosen) if len(chosen) else np.empty(0)
        if len(found) == len(points):
            self.tell(found, violations)
            return

        rows = np.arange(len(points)) if rows is None else rows
        values, skipped = np.full(len(points), math.nan), np.ones(len(points), np.bool_)
        values[rows[: len(found)]], skipped[rows[: len(found)]] = found, False
        if running is not None:
            skipped &= running
        if len(found) == len(chosen):
            self.tell(values, violations, skipped)
        elif len(found):
            if violations is not None:
                violations[rows[len(found) :]] = math.nan
            self._cut_short = values, violations, skipped

    def keep_what_was_cut_short(self) -> None:
        """Counts in the points that such a generation did evaluate. Nothing can follow that."""
        if self._cut_short:
            self.tell(*self._cut_short)
            self.whole = False

    def values_at(self, points: Reals) -> Reals:
        assert self.task.function is not None
        arrays = self._arrays
        given = arrays.from_host(points, self.swarm.backend) if arrays else points.copy()
        return self.task.function.values_at(given)

    def _running(self) -> Mask | None:
        if self._shape.runs == 1 or self.done < 0 or not self.stopping.for_each_run:
            return None
        return np.repeat(~self.status().stopped, self._shape.pop)

    def _points(self) -> Any:
        if self._arrays is None:
            return self.ask()
        shape = self._shape
        points, address = self._arrays.empty((shape.runs * shape.pop, shape.dim), shape.dtype)
        self.ask_into(address)
        return points

    def _violations(self, points: Reals, running: Mask | None) -> Reals:
        if running is None:
            return total_violation(self.task.constraints, points)
        violations = np.full(len(points), math.nan)
        violations[running] = total_violation(self.task.constraints, points[running])
        return violations

    def _evaluate(self, function: PythonFunction, points: Any) -> Reals:
        max_time, interrupt = self.stopping.max_time, self._interrupt
        deadline = self.started + max_time if max_time and self._slow else math.inf
        values: list[Any] = []
        started = time.perf_counter()
        try:
            interrupt.impatient = self._slow
            function.evaluate(points, values, max(deadline, started + SLICE_SECONDS))
            interrupt.impatient = False
        except KeyboardInterrupt:
            interrupt.heard = True
        finally:
            interrupt.impatient = False
        self._slow = time.perf_counter() - started > SLICE_SECONDS
        return values[0] if function.vectorized and values else np.array(values, np.float64)

    def _complete(
        self, runs: Result, findings: Findings, best: int, rule: str
    ) -> list[NDArray[Any]] | None:
        constr = super()._complete(runs, findings, best, rule)
        if self.task.function and rule not in ("running", "interrupt"):
            for run in np.flatnonzero(runs.run_violation > 0):
                # Only for the report: the function need not work where it is infeasible.
                runs.run_nfev[run] += 1
                with contextlib.suppress(Exception), np.errstate(all="ignore"):
                    runs.run_fun[run] = self.values_at(runs.run_x[run : run + 1])[0]
        return constr
