"""Golomb rulers."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sso.discrete.algorithms import Advice
from sso.discrete.neighbourhoods import Neighbourhood, Solution, Space
from sso.discrete.problems.base import Problem, frozen, size_or_solution
from sso.discrete.program import Instance
from sso.errors import SettingError

MOST_MARKS = 40
FAULT = 1_000_000  # as in kernels/search/problems/golomb.cu

_LONGEST_START = 10_000


class Golomb(Problem):
    """Looks for the shortest ruler on which no two pairs of marks are the same distance apart.

    `marks` is their number, or a ruler to beat. A solution lists the marks. It costs its length if
    it is such a ruler, and otherwise 1,000,000 for each distance that is zero or a repeat.
    """

    kind = "Golomb ruler"
    work_of_a_move = 8

    def __init__(self, marks: int | ArrayLike) -> None:
        n, ruler = size_or_solution("marks", marks, 2, MOST_MARKS)
        self.name, self.floor = f"golomb:{n}", math.comb(n, 2)
        self._anywhere = Space("NewValue", n, 0, FAULT - 1)
        ruler = self.checked(_constructed(n) if ruler is None else ruler, "marks")
        self._ruler = frozen(self.tidied(ruler))
        if self.cost(self._ruler) > _LONGEST_START:
            raise SettingError(f"marks must be a Golomb ruler, no longer than {_LONGEST_START:,}")
        self.space = self._anywhere._replace(upper=int(self._ruler[-1]))

    def checked(self, x: ArrayLike, name: str = "x") -> Solution:
        return self._anywhere.checked(x, name)

    def as_start(self, x: ArrayLike) -> Solution:
        return self.space.checked(self.tidied(self.checked(x, "x0")), "x0")

    def cost(self, x: ArrayLike) -> int:
        marks = self.checked(x).tolist()
        distinct = {abs(a - b) for a, b in itertools.combinations(marks, 2)} - {0}
        return int(FAULT * (math.comb(len(marks), 2) - len(distinct)) or max(distinct))

    def fault_of(self, cost: float) -> str:
        return "These marks are no Golomb ruler: a distance repeats." if cost >= FAULT else ""

    def definition(self) -> tuple[Any, ...]:
        return (self._ruler,)

    def start(self) -> Solution:
        return self._ruler

    def tidied(self, x: Solution) -> Solution:
        return np.asarray(np.sort(x) - x.min())

    def instance(self, on_gpu: bool) -> Instance:
        source = "search/problems/golomb.cu"
        return Instance(source, self.space, (), np.dtype(np.int64), np.dtype(np.int32))

    def advice(self, neighbourhood: Neighbourhood) -> Advice:
        general = super().advice(neighbourhood)
        return general._replace(
            algorithm="tabu", pop=4096, steps=200, tenure=(1, 3), tabu_restart=1
        )


def _constructed(n: int) -> list[int]:
    """Erdős and Turán's ruler (1941), which is about 2 n^2 long."""
    prime = next(p for p in itertools.count(max(n, 3)) if all(p % k for k in range(2, p)))
    return [2 * prime * k + k * k % prime for k in range(n)]
