"""The TSP for ants."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.discrete.advice import power_of_two_within
from sso.discrete.ants.settings import ACO, ALL
from sso.discrete.ants.terrain import Terrain
from sso.discrete.instance import Instance
from sso.discrete.neighbourhoods import Solution
from sso.discrete.problems.candidates import MOST_CANDIDATES
from sso.discrete.problems.tsp import TSP
from sso.errors import SettingError

_LEADERS_SLOTS, _BYTES_OF_A_WAY = 2, 8
_CITIES_OF_ALL_ANTS = 2**23  # it bounds the default's memory
_CITIES_FOR_A_WARP = 128  # in the reversal that follows a sweep
_TYPICAL_SLOT = 4  # the candidate whose nearness is a half
_LEAST_NEARNESS = 1 / 4


class Tours(Terrain):
    library = "scipy.spatial"

    def __init__(self, problem: TSP, settled: ACO, guide: NDArray[Any] | None) -> None:
        assert isinstance(settled.candidates, int)
        self._problem, self._beta, n = problem, settled.beta or 0, problem.n
        self.guide = problem.candidates(settled.candidates) if guide is None else guide
        self.candidates, self.trail_count = self.guide.shape[1], self.guide.size
        self.way_bytes = n * (self.candidates + _LEADERS_SLOTS) * _BYTES_OF_A_WAY
        self.least_trail = min((settled.strays or 0) / n, 1)
        self.sequence = len(settled.searches)
        self._sweeps = settled.searches == ["2-opt"]
        self.warps = min(math.ceil(n / _CITIES_FOR_A_WARP), 16) if self._sweeps else 1
        self.only_form = "card" if self._sweeps else "warp"

    @staticmethod
    def settled(problem: TSP, asked: ACO) -> ACO:
        _check(problem, asked)
        sweeps = asked.searches == ["2-opt"]
        pop = power_of_two_within(min(_CITIES_OF_ALL_ANTS / problem.n, 16 * problem.n), 16, 4096)
        advised = ACO(
            pop=16 if sweeps else pop,
            doubling=50,
            local_search="or-opt",
            candidates=14,
            roulette="independent",
            deposit="atomic",
            squad=128,
            loyalty=0.5,
            evaporation=0.5,
            beta=2,
            strays=8,
            restart=200,
        )
        return asked.filled_from(vars(advised))

    @staticmethod
    def longest_scan(problem: TSP, settled: ACO) -> int:
        return math.comb(problem.n - 1, 2) * (settled.searches == ["2-opt"])

    @staticmethod
    def work_of_an_ant(problem: TSP, settled: ACO) -> int:
        return 200 * (problem.n + 100) + Tours.longest_scan(problem, settled) * problem.n // 20

    def instance(self, on_gpu: bool) -> Instance:
        plain, n = self._problem.instance(on_gpu), self._problem.n
        lengths = self._problem.distance(np.arange(n)[:, None], self.guide)
        appeals = math.prod([_nearness(lengths)] * self._beta, start=np.ones(lengths.shape))
        arrays = (
            *(*plain.arrays, *[np.zeros(0)] * 3)[:4],
            self.guide,
            lengths.astype(plain.change),
            appeals.astype(np.float32),
            np.array([_LEAST_NEARNESS**self._beta], np.float32),
        )
        return plain._replace(
            source=f"ants/tsp/{'two_opt' if self._sweeps else 'or_opt'}.cuh",
            arrays=arrays,
            types=(("City", np.dtype(np.int16 if on_gpu and n <= 2**15 else np.int32)),),
        )

    def start(self) -> Solution:
        return self._problem.start()

    def encoded(self, x: Solution) -> Solution:
        successors = np.empty_like(x)
        successors[x] = np.roll(x, -1)
        return successors

    def decoded(self, row: Solution) -> Solution:
        successors, tour = row.tolist(), [0]
        while len(tour) < len(successors):
            tour.append(successors[tour[-1]])
        return np.array(tour)


def _nearness(lengths: NDArray[Any]) -> NDArray[np.float64]:
    """It stands for the usual 1 / distance, which zero or negative distances would break."""
    excess = (lengths - lengths[:, :1]).astype(np.float64)
    typical = excess[:, : _TYPICAL_SLOT + 1].max(axis=1, keepdims=True, initial=0)
    nearness = np.divide(typical, typical + excess, out=np.ones(excess.shape), where=excess > 0)
    return np.asarray(np.maximum(nearness, _LEAST_NEARNESS))


def _check(problem: TSP, asked: ACO) -> None:
    if asked.configuration is not None:
        raise SettingError("a configuration is for knapsacks; for tours, set local_search")
    if asked.steps is not None:
        raise SettingError("an ant's steps are those of tabu search, which is for knapsacks")
    if asked.searches not in ([], ["or-opt"], ["2-opt"]):
        raise SettingError(f"a tour's local_search is or-opt, 2-opt or none: {asked.local_search}")
    if asked.searches == ["2-opt"] and not problem.symmetric:
        raise SettingError(
            f"2-opt reverses stretches, and {problem.name} is asymmetric; use or-opt"
        )
    if asked.candidates == ALL or int(asked.candidates or 0) > MOST_CANDIDATES:
        raise SettingError(f"a city may have {MOST_CANDIDATES} candidates, not {asked.candidates}")
