"""The objectives as textbooks write them, in float64, for rows of points."""

from fractions import Fraction

import numpy as np


def _index(x):
    return np.arange(1, x.shape[1] + 1)


def _ackley(x):
    funnel = np.exp(-0.2 * np.sqrt(np.mean(x**2, axis=1)))
    return 20 + np.e - 20 * funnel - np.exp(np.mean(np.cos(2 * np.pi * x), axis=1))


def _powell(x):
    whole = x.shape[1] // 4 * 4
    a, b, c, d = (x[:, k:whole:4] for k in range(4))
    return ((a + 10 * b) ** 2 + 5 * (c - d) ** 2 + (b - 2 * c) ** 4 + 10 * (a - d) ** 4).sum(1)


@np.vectorize
def _weierstrass_term(x):
    """Each phase is reduced in exact arithmetic, since 3^20 x is beyond even float64."""
    top, bottom = (Fraction(x) + Fraction(1, 2)).as_integer_ratio()
    turns = [3**k * top % bottom / bottom for k in range(21)]
    return np.sum(0.5 ** np.arange(21) * np.cos(2 * np.pi * np.array(turns)))


FORMULAS = {
    "sphere": lambda x: (x**2).sum(1),
    "ellipsoid": lambda x: (_index(x) * x**2).sum(1),
    "rotated-ellipsoid": lambda x: np.cumsum(x**2, axis=1).sum(1),
    "rosenbrock": lambda x: (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(1),
    "rastrigin": lambda x: 10 * x.shape[1] + (x**2 - 10 * np.cos(2 * np.pi * x)).sum(1),
    "ackley": _ackley,
    "griewank": lambda x: 1 + (x**2).sum(1) / 4000 - np.cos(x / np.sqrt(_index(x))).prod(1),
    "powell": _powell,
    "schwefel": lambda x: 418.9829 * x.shape[1] - (x * np.sin(np.sqrt(np.abs(x)))).sum(1),
    "schwefel-1.2": lambda x: (np.cumsum(x, axis=1) ** 2).sum(1),
    "weierstrass": lambda x: _weierstrass_term(x).sum(1),
}

BOUNDS = {
    "sphere": (-5.12, 5.12),
    "ellipsoid": (-5.12, 5.12),
    "rotated-ellipsoid": (-65.536, 65.536),
    "rosenbrock": (-2.048, 2.048),
    "rastrigin": (-5.12, 5.12),
    "ackley": (-32.768, 32.768),
    "griewank": (-600, 600),
    "powell": (-4, 5),
    "schwefel": (-500, 500),
    "schwefel-1.2": (-65.536, 65.536),
    "weierstrass": (-0.5, 0.5),
}
