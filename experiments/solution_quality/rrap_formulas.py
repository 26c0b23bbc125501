"""The reliability-redundancy allocation problems in NumPy, for a column for each point.

They share nothing with kernels/objectives/rrap*, so they serve both SciPy and the tests.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class System(NamedTuple):
    structure: Callable[..., Any]  # the system's reliability from its stages'
    alpha: tuple[float, ...]  # times 10^5
    volume: tuple[float, ...]
    weight: tuple[float, ...]
    limits: tuple[float, float, float]  # of volume, cost and weight
    best: float  # rounded to ten places

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [(1.0, 10.0)] * len(self.alpha) + [(0.5, 1 - 1e-6)] * len(self.alpha)

    @property
    def integrality(self) -> list[bool]:
        return [True] * len(self.alpha) + [False] * len(self.alpha)

    def reliability(self, x: Any) -> Any:
        n, r = np.split(x, 2)
        return self.structure(*(1 - (1 - r) ** n))

    def excesses(self, x: Any) -> Any:
        n, r = np.split(x, 2)
        volume = np.dot(self.volume, n**2)
        cost = 1e-5 * np.dot(self.alpha, (-1000 / np.log(r)) ** 1.5 * (n + np.exp(n / 4)))
        weight = np.dot(self.weight, n * np.exp(n / 4))
        return (np.array([volume, cost, weight]).T - self.limits).T


def _series(*stages: Any) -> Any:
    return np.prod(stages, axis=0)


def _bridge(a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    return e * _either(a, c) * _either(b, d) + (1 - e) * _either(a * b, c * d)


def _two_paths(a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    return _either(a * b, _either(c, d) * e)


def _either(a: Any, b: Any) -> Any:
    return a + b - a * b


_FIVE = (2.33, 1.45, 0.541, 8.05, 1.95), (1, 2, 3, 4, 2), (7, 8, 8, 6, 9), (110, 175, 200)
_PATHS = (2.5, 1.45, 0.541, 0.541, 2.1), (2, 4, 5, 8, 4), (3.5, 4, 4, 3.5, 4.5), (180, 175, 100)
_TURBINE = (1.0, 2.3, 0.3, 2.3), (1, 2, 3, 2), (6, 6, 8, 7), (250, 400, 500)

SYSTEMS = {
    "rrap-series": System(_series, *_FIVE, 0.9316823878),
    "rrap-bridge": System(_bridge, *_FIVE, 0.9998896375),
    "rrap-series-parallel": System(_two_paths, *_PATHS, 0.9999766491),
    "rrap-overspeed": System(_series, *_TURBINE, 0.9999546747),
}
