"""The knapsack for ants: in whole numbers, and in the order that the LP relaxation suggests."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.discrete.advice import power_of_two_within
from sso.discrete.ants.settings import ACO, ALL, CONFIGURATIONS, EXCHANGES
from sso.discrete.ants.terrain import Terrain
from sso.discrete.instance import Instance
from sso.discrete.neighbourhoods import Solution
from sso.discrete.problems.knapsack import Knapsack
from sso.discrete.problems.relaxation import Reals
from sso.errors import SettingError

_TABU, _MOST_CANDIDATES_OF_TABU = "tabu", 32
_ITEMS_OF_ALL_ANTS = 2**23  # it bounds the default's memory
_LARGEST_UNITS = 2**61  # of a capacity, and half of that of all profits
_SURROGATE_CAPACITY = 2**29 - 2
_STEPS_IN_A_PROFIT = 2**24  # coarse enough to hide the LP solver's last bits
_DOUBTFUL_ITEMS = 10  # beyond those that the relaxation splits


class Packings(Terrain):
    library = "scipy.optimize"

    def __init__(self, problem: Knapsack, settled: ACO, guide: NDArray[Any] | None) -> None:
        self._problem, n = problem, problem.n
        self.guide = problem.duals if guide is None else guide
        reduced = self._reduced_profits()
        self._order = np.argsort(-reduced, kind="stable")
        self._priors = _priors(reduced[self._order], settled.beta or 0)
        doubt = float(np.minimum(self._priors, 1 - self._priors).sum(dtype=np.float64))
        self.least_trail = min((settled.strays or 0) / max(doubt, 1), 1)
        self.trail_count = n
        self.candidates = _candidates(problem, settled)

        self._is_tabu = settled.searches == [_TABU]
        exchanges = [] if self._is_tabu else settled.searches
        kinds = [1] if self._is_tabu else [list(EXCHANGES).index(name) + 1 for name in exchanges]
        self.sequence = sum(kind << 3 * stage for stage, kind in enumerate(kinds))
        self.only_form = "warp" if self._is_tabu else None

        exact = problem.exact_profits
        self._places = exact.most_places(sum(exact.units[problem.useful]), 2 * _LARGEST_UNITS)
        self._bound = problem.relaxation.bound(self.guide)
        # The margin is far more than the bound's own rounding.
        self.floor = -math.floor(Fraction(self._bound * (1 + 1e-12)) * self._units_in_one)

    @staticmethod
    def settled(problem: Knapsack, asked: ACO) -> ACO:
        advised = ACO(
            pop=power_of_two_within(min(_ITEMS_OF_ALL_ANTS / problem.n, 64 * problem.n), 16, 2048),
            doubling=8,
            local_search=_TABU,
            candidates=32,
            deposit="atomic",
            squad=128,
            loyalty=0.3,
            evaporation=0.2,
            beta=1,
            strays=10,
            restart=50,
        )
        if asked.configuration is not None:
            search = CONFIGURATIONS[asked.configuration]
            if asked.local_search not in (None, search):
                raise SettingError(f"{asked.configuration} has the local_search {search}")
            pop = 0 if asked.configuration == "C9" else 16
            advised = replace(advised, pop=pop, doubling=0, local_search=search, candidates=ALL)
        if (asked.local_search or advised.local_search) == _TABU:
            advised = replace(advised, steps=50)
        return _checked(asked.filled_from(vars(advised)))

    @staticmethod
    def longest_scan(problem: Knapsack, settled: ACO) -> int:
        listed = min(_candidates(problem, settled), (problem.n + 1) // 2)
        kinds = [EXCHANGES[name] for name in settled.searches if name in EXCHANGES]
        return max((math.prod(math.comb(listed, k) for k in kind) for kind in kinds), default=0)

    @staticmethod
    def work_of_an_ant(problem: Knapsack, settled: ACO) -> int:
        each_constraint = 4 * problem.n + 200 * (settled.steps or 10)
        scans = 20 * Packings.longest_scan(problem, settled)
        return (len(problem.capacities) + 10) * each_constraint + scans

    def instance(self, on_gpu: bool) -> Instance:
        problem, whole = self._problem, np.dtype(np.int64)
        table = np.vstack([self._surrogate_row(), self._exact_rows()])
        table = np.pad(table, [(0, -len(table) % 4), (0, 0)])
        weight = np.dtype(np.int32) if table.max() <= 2**29 else whole
        weights = table[:, self._order].astype(weight)
        profits = np.where(problem.useful, problem.exact_profits.at(self._places), 0).astype(whole)
        capacities = table[:, -1].astype(weight)
        by_fours = weights.reshape(-1, 4, problem.n).transpose(0, 2, 1)
        scales = np.float32(1) / np.maximum(capacities, 1).astype(np.float32)
        exact = (profits[self._order], by_fours, weights.T, capacities)
        arrays = (*exact, self._priors, scales, self._worths())
        source = f"ants/knapsack/{'tabu' if self._is_tabu else 'exchanges'}.cuh"
        return Instance(source, problem.space, arrays, whole, whole, types=(("Weight", weight),))

    def start(self) -> Solution:
        """The kernel fills it up greedily."""
        return np.zeros(self._problem.n, np.int64)

    def encoded(self, x: Solution) -> Solution:
        return x[self._order]

    def decoded(self, row: Solution) -> Solution:
        return row[np.argsort(self._order)]

    def as_cost(self, target: float) -> float:
        if math.isinf(target):
            return -target
        return -math.ceil(Fraction(repr(target)) * self._units_in_one)

    def as_values(self, costs: NDArray[Any]) -> NDArray[Any]:
        unit = 1 / self._units_in_one
        units = -costs.astype(object) * unit.numerator
        is_whole = self._problem.profits.dtype.kind == "i"
        return np.array(units, np.int64) if is_whole else np.array(units / unit.denominator, float)

    def remarks(self, values: NDArray[Any]) -> dict[str, Any]:
        # Rounding may leave it a hair below a packing that meets it.
        return {"bound": max(self._bound, float(values.max()))}

    @property
    def _units_in_one(self) -> Fraction:
        return Fraction(10) ** self._places

    def _reduced_profits(self) -> Reals:
        """What each item is worth beyond the capacity that it takes, in steps."""
        relaxation, useful = self._problem.relaxation, self._problem.useful
        typical = np.median(relaxation.profits[useful]) if useful.any() else 1
        reduced = relaxation.profits - relaxation.prices(self.guide)
        with np.errstate(over="ignore"):
            steps = np.rint(reduced / typical * _STEPS_IN_A_PROFIT).clip(-1e30, 1e30)
        return np.where(useful, steps, -np.inf)

    def _worths(self) -> NDArray[np.float32]:
        """The profits, in the mean dual of the capacities that the relaxation fills."""
        profits, duals = self._problem.relaxation.profits[self._order], self.guide[self.guide > 0]
        unit = max(duals.mean() if len(duals) else 1, profits.max() / 1e30)
        return np.asarray(profits / unit, np.float32)

    def _surrogate_row(self) -> NDArray[np.int64]:
        """All constraints in one, weighed by the duals, and then its capacity.

        It is rounded so that it refuses no feasible packing. It comes first, and ends most checks.
        It alone refuses the items that are of no use.
        """
        shares = self._problem.relaxation.prices(self.guide) / (self.guide.sum() or 1)
        row = np.where(self._problem.useful, shares * (_SURROGATE_CAPACITY - 1), 2**29)
        return np.append(row.astype(np.int64), _SURROGATE_CAPACITY)

    def _exact_rows(self) -> NDArray[np.int64]:
        """The tightest first. Digits that 61 bits cannot hold are rounded to the safe side."""
        rows = []
        for number in np.argsort(-self.guide, kind="stable"):
            row = self._problem.exact_rows[number]
            weights = row._replace(units=np.where(self._problem.useful, row.units[:-1], 0))
            places = row.most_places(min(row.units[-1], sum(weights.units)), _LARGEST_UNITS)
            rounded = weights.at(places, upwards=True)
            rows.append([*rounded, min(row.at(places)[-1], sum(rounded))])
        return np.array(rows, np.int64)


def _candidates(problem: Knapsack, settled: ACO) -> int:
    return problem.n if settled.candidates == ALL else min(int(settled.candidates or 1), problem.n)


def _checked(settled: ACO) -> ACO:
    is_tabu = _TABU in settled.searches
    if "or-opt" in settled.searches or settled.roulette is not None:
        what = "or-opt" if settled.roulette is None else "a roulette"
        raise SettingError(f"{what} is for tours, and not for a knapsack")
    if is_tabu and len(settled.searches) > 1:
        raise SettingError(f"tabu cannot be part of a sequence: {settled.local_search}")
    if not is_tabu and settled.steps is not None:
        raise SettingError(f"steps are for the local_search tabu, not {settled.local_search}")
    if is_tabu and settled.candidates not in range(_MOST_CANDIDATES_OF_TABU + 1):
        raise SettingError(
            f"tabu takes {_MOST_CANDIDATES_OF_TABU} candidates, not {settled.candidates}"
        )
    return settled


def _priors(reduced: Reals, beta: int) -> NDArray[np.float32]:
    """The odds of going against the relaxation fall with the reduced profit that this costs."""
    losses = np.sort(abs(reduced[np.isfinite(reduced) & (reduced != 0)]))
    scale = losses[:_DOUBTFUL_ITEMS].max(initial=1)
    # Products give the same bits on every processor, and exp does not.
    odds = math.prod([1 / (1 + abs(reduced) / scale / 4)] * 4 * beta, start=np.ones(len(reduced)))
    return np.asarray(np.where(reduced > 0, 1, odds) / (1 + odds), np.float32)
