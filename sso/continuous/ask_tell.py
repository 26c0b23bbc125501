"""`Optimizer`: a search that its user drives, for simulators and experiments."""

import os
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sso.checks import Seed, choose_seed
from sso.continuous.algorithms import DEFAULT_ALGORITHM, AlgorithmLike, as_algorithm
from sso.continuous.bounds import Reals
from sso.continuous.checkpoint import Checkpoint
from sso.continuous.constraints import total_violation
from sso.continuous.engines.plan import Wishes
from sso.continuous.inputs import DEFAULT_EQUALITY_TOL, as_numbers
from sso.continuous.job import make_job
from sso.continuous.multiswarm import SwarmsLike, as_swarms
from sso.continuous.objectives import python_objective
from sso.continuous.swarm import Swarm
from sso.continuous.task import make_task
from sso.continuous.turns import Turns
from sso.driver import HeldInterrupt
from sso.errors import SettingError, SettingTypeError
from sso.result import Result
from sso.runtime.backend import Backend
from sso.runtime.choose import choose_backend
from sso.stopping import MOST_GENERATIONS, Stopping


class Optimizer:
    """Asks for the values of the same points that `minimize` would try with these arguments.

    With a `checkpoint`, each `tell` is saved, and a new Optimizer goes on from there.
    """

    def __init__(
        self,
        bounds: Any,
        *,
        dim: int | None = None,
        x0: ArrayLike | None = None,
        integrality: ArrayLike | None = None,
        maximize: bool = False,
        constraints: Any = (),
        equality_tol: float = DEFAULT_EQUALITY_TOL,
        dtype: DTypeLike | None = None,
        vectorized: bool = False,
        algorithm: AlgorithmLike = DEFAULT_ALGORITHM,
        swarms: SwarmsLike = None,
        runs: int = 1,
        first_run: int = 0,
        seed: Seed = None,
        checkpoint: str | os.PathLike[str] | None = None,
        backend: str | Backend = "cpu",
    ) -> None:
        task = make_task(
            python_objective(), bounds, dim, dtype, None, (), x0, integrality, maximize,
            constraints, equality_tol, vectorized,
        )  # fmt: skip
        # Any `tell` may bring violations.
        problem = task.problem._replace(python_constraints=True)
        task = task._replace(problem=problem, name="ask and tell")
        algorithm, stopping = as_algorithm(algorithm), Stopping(MOST_GENERATIONS)
        swarms = as_swarms(swarms)
        self._backend = device = choose_backend(backend)
        counts = (stopping.generations, runs, first_run)
        job = make_job(problem, algorithm, device.hardware, Wishes(), *counts, swarms)
        self._checkpoint = None if checkpoint is None else Checkpoint(checkpoint, 0)
        self.seed = choose_seed(seed, self._checkpoint.seed if self._checkpoint else None)
        if self._checkpoint:
            self._checkpoint.claim(
                task, algorithm, swarms, job.shape.runs, job.first_run, self.seed, stopping
            )
        with device.active():
            job.check_fits(device)
            module = device.load(job.recipe)
            self._memory = device.reserve(job.layout.size)
            swarm = Swarm(job, self.seed, device, module, self._memory.address)
            self._turns = Turns(swarm, task, self.seed, stopping)
            if self._checkpoint:
                self._checkpoint.restore(self._turns)
                self._checkpoint.save(self._turns)
        # After a restart, the values may be for points that the last process asked for.
        self._asked = self._checkpoint is not None

    def ask(self) -> Reals:
        """A row for each particle of each run. They stay the same until `tell`."""
        self._asked = True
        with self._backend.active():
            return self._turns.ask()

    def tell(self, values: ArrayLike, violations: ArrayLike | None = None) -> None:
        """The value of each row, or NaN where there is none.

        `violations` is for constraints that only the experiment knows: 0 where a point is feasible,
        and otherwise how far it is from that. A call that is refused changes nothing.
        """
        if not self._asked:
            raise SettingError("ask for points before you tell their values")
        found = self._for_each_row("values", values)
        broken = np.zeros_like(found)
        if violations is not None:
            broken = self._for_each_row("violations", violations)
        if (broken < 0).any():
            raise SettingError("violations must be 0 or more; for g(x) <= 0, pass max(g, 0)")
        if constraints := self._turns.task.constraints:
            broken += total_violation(constraints, self.ask())
        with HeldInterrupt(to_save=True) as interrupt, self._backend.active():
            self._turns.tell(found, broken)
            self._asked = False
            if self._checkpoint:
                self._checkpoint.save(self._turns)
        if interrupt.heard:
            raise KeyboardInterrupt

    @property
    def generation(self) -> int:
        """That of the points which `ask` gives now. The first population is 0."""
        return self._turns.done + 1

    def result(self) -> Result:
        """The best so far, with the fields that `minimize` gives."""
        if self._turns.done < 0:
            raise SettingError("there is no result before the first tell")
        with self._backend.active():
            return self._turns.result("generations")

    def __getstate__(self) -> NoReturn:
        raise SettingTypeError("an Optimizer cannot be copied or pickled; give it a checkpoint")

    def _for_each_row(self, name: str, given: ArrayLike) -> Reals:
        shape = self._turns.swarm.job.shape
        array, rows = as_numbers(name, given), shape.runs * shape.pop
        if array.shape not in ((rows,), (rows, 1)):
            raise SettingError(f"{name} must have the shape ({rows},), not {array.shape}")
        return array.astype(np.float64).reshape(rows)
