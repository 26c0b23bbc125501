"""The figures that the paper prints.

Zhu, Huang, Yeh, Liu and Huang: "A graphics processing unit-based parallel simplified swarm
optimization algorithm for enhanced performance and precision", IJoSI 9(5), 2025.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

Thresholds = tuple[float, float, float]

POP, DIM, GENERATIONS, RUNS, BLOCK_SIZE = 100, 50, 1000, 20, 1024
STATED_THRESHOLDS: Thresholds = (0.3, 0.6, 0.8)
ALGORITHM_1_THRESHOLDS: Thresholds = (0.2, 0.5, 0.8)


class Function(NamedTuple):
    number: int
    objective: str
    bounds: tuple[float, float]

    def __str__(self) -> str:
        return f"f{self.number}"

    @property
    def box(self) -> str:
        return f"[{self.bounds[0]:g}, {self.bounds[1]:g}]"


# Table 2.
FUNCTIONS = (
    Function(1, "sphere", (-5.12, 5.12)),
    Function(2, "ellipsoid", (-5.12, 5.12)),
    Function(3, "rotated-ellipsoid", (-65.536, 65.536)),
    Function(4, "rosenbrock", (-2.048, 2.048)),
    Function(5, "rastrigin", (-5.12, 5.12)),
    Function(6, "ackley", (-32.768, 32.768)),
    Function(7, "griewank", (-600, 600)),
    Function(8, "powell", (-4, 5)),
    Function(9, "schwefel", (-5.12, 5.12)),
)

# Tables 4 and 5: each setting and its "ranking", of which lower is better.
RANKINGS: dict[Thresholds, float] = {
    (0.1, 0.3, 0.7): 3843.173,
    (0.1, 0.4, 0.8): 1968.923,
    (0.2, 0.4, 0.6): 4840.817,
    (0.2, 0.5, 0.9): 2037.200,
    (0.3, 0.4, 0.5): 6270.421,
    (0.3, 0.6, 0.8): 1919.306,
}
KRUSKAL_WALLIS = (191.0773, 2.2989086e-39)

# Table 6: the mean, deviation and minimum for f1 to f9.
TABLE_6 = {
    "CPU": (
        (54.9497, 7.4781, 39.0219),
        (1152.7869, 110.1388, 986.4035),
        (192950.2539, 18823.6598, 162102.9062),
        (1573.8801, 179.6216, 1190.2180),
        (269.3232, 14.4775, 248.3413),
        (16.7117, 0.2739, 16.0508),
        (199.0340, 20.2784, 156.4854),
        (1989.3588, 396.4583, 1438.9280),
        (20719.6228, 4.5922, 20706.0234),
    ),
    "GPU": (
        (41.0156, 5.3095, 28.5125),
        (820.1844, 91.6444, 635.6414),
        (127504.9484, 17093.0233, 103114.1562),
        (1103.9103, 134.5448, 730.0332),
        (220.6183, 16.2710, 189.2935),
        (15.2896, 0.3655, 14.7103),
        (145.3612, 19.4239, 95.3518),
        (1181.2840, 270.4324, 727.8101),
        (20708.0471, 3.6021, 20702.3574),
    ),
}

# Table A1: for each column of Table 6, an array of functions x runs.
_A1 = np.loadtxt(Path(__file__).with_name("table_a1.txt"))
TABLE_A1 = {"CPU": _A1[:RUNS].T, "GPU": _A1[RUNS:].T}

# Table 7: Friedman's statistic for f1 to f9.
TABLE_7 = (19.92, 24.60, 24.60, 21.96, 24.60, 24.96, 21.72, 23.16, 19.56)


class Times(NamedTuple):
    cpu_seconds: float
    gpu_seconds: float
    rectified_efficiency: float


# Table 8, by population, and the ratio of GPU to CPU power that its last column implies.
TABLE_8 = {
    100: Times(48.8263, 0.13875, 164.2206),
    200: Times(193.10285, 0.154, 585.1602),
    300: Times(434.8518, 0.1638, 1238.8940),
    350: Times(582.71855, 0.1695, 1604.3382),
}
POWER_RATIO = 2.1429
