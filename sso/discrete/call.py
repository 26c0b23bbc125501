"""The checked arguments of `solve`."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sso.discrete.neighbourhoods import Solution, numbers_of
from sso.discrete.problems.base import Problem
from sso.discrete.settings import Solver
from sso.errors import SettingError
from sso.runtime.backend import Backend
from sso.stopping import Stopping

Settled = TypeVar("Settled", bound=Solver, covariant=True)


@dataclass(frozen=True)
class Call(Generic[Settled]):
    problem: Problem
    algorithm: Settled
    x0: Solution | None  # rows
    runs: int
    first_run: int
    seed: int
    stopping: Stopping
    backend: Backend

    def first_solutions(self) -> Solution:
        """A row for each search that does not start at random."""
        rows = self.problem.start() if self.x0 is None else self.x0
        return np.zeros((0, self.problem.n)) if rows is None else np.atleast_2d(rows)


def checked_x0(problem: Problem, x0: ArrayLike | None, pop: int) -> Solution | None:
    if x0 is None:
        return None
    rows = np.atleast_2d(numbers_of("x0", x0))
    if not 0 < len(rows) <= pop:
        raise SettingError(f"x0 has {len(rows)} solutions, but pop is {pop}")
    return np.array([problem.as_start(row) for row in rows])
