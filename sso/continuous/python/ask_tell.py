"""`Optimizer`: a search that its user drives, for simulators and experiments."""

import os
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sso.checks import Seed, as_numbers
from sso.continuous.algorithms import DEFAULT_ALGORITHM, AlgorithmLike
from sso.continuous.checkpoint import Checkpoint
from sso.continuous.job import compile_job
from sso.continuous.multiswarm import SwarmsLike
from sso.continuous.objective import python_objective
from sso.continuous.problem import Reals
from sso.continuous.python.constraints import total_violation
from sso.continuous.python.loop import AskTell
from sso.continuous.request import DEFAULT_EQUALITY_TOL, make_request
from sso.continuous.swarm import Swarm
from sso.driver import HeldInterrupt
from sso.errors import SettingError, SettingTypeError
from sso.result import Result
from sso.runtime.backend import Backend
from sso.runtime.choose import choose_backend
from sso.stopping import MOST_GENERATIONS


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
        request = make_request(
            python_objective(), bounds, (), dim, x0, integrality, maximize, constraints,
            equality_tol, dtype, vectorized=vectorized, algorithm=algorithm, swarms=swarms,
            runs=runs, first_run=first_run, seed=seed, generations=MOST_GENERATIONS,
        )  # fmt: skip
        # Any `tell` may bring violations.
        signature = request.signature._replace(python_constraints=True)
        request = request._replace(signature=signature, name="ask and tell")
        self._checkpoint = None if checkpoint is None else Checkpoint(checkpoint, 0)
        if self._checkpoint:
            request = self._checkpoint.claim(request, keep_seed=seed is not None)
        self.seed = request.seed
        self._backend = device = choose_backend(backend)
        job = compile_job(request, device)
        with device.active():
            device.require_memory(job.schema.size)
            self._memory = device.reserve(job.schema.size)
            self._runs = AskTell(Swarm(request, job, device, self._memory.address))
            if self._checkpoint:
                self._checkpoint.restore(self._runs)
                self._checkpoint.save(self._runs)
        # After a restart, the values may be for points that the last process asked for.
        self._asked = self._checkpoint is not None

    def ask(self) -> Reals:
        """A row for each particle of each run. They stay the same until `tell`."""
        self._asked = True
        with self._backend.active():
            return self._runs.ask()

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
        if constraints := self._runs.request.constraints:
            broken += total_violation(constraints, self.ask())
        with HeldInterrupt(to_save=True) as interrupt, self._backend.active():
            self._runs.tell(found, broken)
            self._asked = False
            if self._checkpoint:
                self._checkpoint.save(self._runs)
        if interrupt.heard:
            raise KeyboardInterrupt

    @property
    def generation(self) -> int:
        """That of the points which `ask` gives now. The first population is 0."""
        return self._runs.done + 1

    def result(self) -> Result:
        """The best so far, with the fields that `minimize` gives."""
        if self._runs.done < 0:
            raise SettingError("there is no result before the first tell")
        with self._backend.active():
            return self._runs.result("generations")

    def __getstate__(self) -> NoReturn:
        raise SettingTypeError("an Optimizer cannot be copied or pickled; give it a checkpoint")

    def _for_each_row(self, name: str, given: ArrayLike) -> Reals:
        signature = self._runs.signature
        array, rows = as_numbers(name, given), signature.runs * signature.pop
        if array.shape not in ((rows,), (rows, 1)):
            raise SettingError(f"{name} must have the shape ({rows},), not {array.shape}")
        return array.astype(np.float64).reshape(rows)
