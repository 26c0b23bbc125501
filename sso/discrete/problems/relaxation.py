"""The knapsack's LP relaxation, in which any share of an item may be packed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]


class Relaxation(NamedTuple):
    """Each capacity counts as 1. An item that is of no use has no profit and no weight."""

    profits: Reals
    weights: Reals

    def duals(self) -> Reals:
        """What each whole capacity is worth."""
        from scipy.optimize import linprog

        unit, ones = self.profits.max() or 1, np.ones(len(self.weights))
        # Presolving dense rows takes longer than solving them.
        found = linprog(
            -self.profits / unit, self.weights, ones, bounds=(0, 1), options={"presolve": False}
        )
        return np.maximum(-found.ineqlin.marginals, 0) * unit if found.success else 0 * ones

    def prices(self, duals: Reals) -> Reals:
        """Of each item's weights. A matrix product's last bits would depend on the processor."""
        prices: Reals = (duals[:, None] * self.weights).sum(axis=0)
        return prices

    def bound(self, duals: Reals) -> float:
        """No packing is worth more. That holds for any duals, however they were found."""
        return float(duals.sum() + np.maximum(self.profits - self.prices(duals), 0).sum())
