"""The shapes on which speed is measured: float32 Rosenbrock at the paper's thresholds."""

from typing import NamedTuple

CW, CP, CG = 0.3, 0.6, 0.8
LOWER, UPPER = -2.048, 2.048


class Workload(NamedTuple):
    pop: int
    dim: int
    generations: int
    runs: int = 1


WORKLOADS = {
    "paper": Workload(100, 50, 1000),
    "batch": Workload(100, 50, 1000, runs=1024),
    "wide": Workload(10_000, 50, 1000),
    "huge": Workload(262_144, 512, 50),
}
