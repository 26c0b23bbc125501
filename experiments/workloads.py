"""The shapes on which speed is measured: float32 Rosenbrock at the paper's thresholds."""

from typing import Any, NamedTuple

import sso

CW, CP, CG = 0.3, 0.6, 0.8
LOWER, UPPER = -2.048, 2.048


class Workload(NamedTuple):
    pop: int
    dim: int
    generations: int
    runs: int = 1

    def run(self, seed: int, algorithm: type[sso.SSO] = sso.SSO, **hardware: Any) -> sso.Result:
        return sso.minimize(
            "rosenbrock",
            dim=self.dim,
            algorithm=algorithm(self.pop, CW, CP, CG),
            generations=self.generations,
            runs=self.runs,
            seed=seed,
            **hardware,
        ).uninterrupted()


WORKLOADS = {
    "paper": Workload(100, 50, 1000),
    "batch": Workload(100, 50, 1000, runs=1024),
    "wide": Workload(10_000, 50, 1000),
    "huge": Workload(262_144, 512, 50),
}
