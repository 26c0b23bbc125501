"""The Weierstrass function as a problem for local search."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sso.discrete.algorithms import Advice
from sso.discrete.neighbourhoods import Neighbourhood, Space
from sso.discrete.problems.base import Problem, frozen, size_or_solution
from sso.discrete.program import Instance

MOST_VARIABLES = 2**20


class Weierstrass(Problem):
    """`minimize`'s function of that name, on [-0.5, 0.5] in float64.

    `dim` is the number of variables, or the point to which the optimum is moved from the origin.
    """

    kind = "Weierstrass function"
    work_of_a_move = 256

    def __init__(self, dim: int | ArrayLike) -> None:
        n, point = size_or_solution("dim", dim, 1, MOST_VARIABLES)
        self.name, self.space = f"weierstrass:{n}", Space("Step", n, -0.5, 0.5)
        self.optimum = frozen(self.checked(np.zeros(n) if point is None else point, "the optimum"))

    def definition(self) -> tuple[Any, ...]:
        return (self.optimum,)

    def instance(self, on_gpu: bool) -> Instance:
        real = self.optimum.dtype
        return Instance("search/problems/weierstrass.cu", self.space, (self.optimum,), real, real)

    def advice(self, neighbourhood: Neighbourhood) -> Advice:
        return super().advice(neighbourhood)._replace(algorithm="hill-climb", search="hill-climb")
