"""The jobs on which speed is measured. SSO has the paper's thresholds in all of them."""

from typing import Any, NamedTuple

import numpy as np

import sso

CW, CP, CG = 0.3, 0.6, 0.8
UPPER = {"rosenbrock": 2.048, "rastrigin": 5.12, "ackley": 32.768}  # the lower bound is -upper

# Random shapes stay within what JAX holds on a modest GPU, and does in a tenth of a second.
_MOST_VARIABLES = 2**27
_MOST_UPDATES = 10**10


class Workload(NamedTuple):
    pop: int
    dim: int
    generations: int
    runs: int = 1
    objective: str = "rosenbrock"
    dtype: str = "float32"
    multiscale: bool = False  # in place of the paper's rule

    @property
    def variables(self) -> int:
        return self.runs * self.pop * self.dim

    @property
    def state_bytes(self) -> int:
        """Of x and pBest."""
        return 2 * self.variables * np.dtype(self.dtype).itemsize

    def __str__(self) -> str:
        runs = f", {self.runs:,} runs" if self.runs > 1 else ""
        return f"{self.pop:,} x {self.dim:,} x {self.generations:,}{runs}"

    def algorithm(self, kind: type[sso.SSO] = sso.SSO) -> sso.Algorithm:
        return sso.MultiscaleSSO(self.pop) if self.multiscale else kind(self.pop, CW, CP, CG)

    def run(self, seed: int, algorithm: type[sso.SSO] = sso.SSO, **hardware: Any) -> sso.Result:
        return self.run_with(self.algorithm(algorithm), seed, **hardware)

    def run_with(self, algorithm: sso.Algorithm, seed: int, **hardware: Any) -> sso.Result:
        return sso.minimize(**self.keywords(algorithm, seed), **hardware).uninterrupted()

    def keywords(self, algorithm: sso.Algorithm, seed: int) -> dict[str, Any]:
        """Those of `minimize`."""
        return {
            "objective": self.objective,
            "dim": self.dim,
            "algorithm": algorithm,
            "generations": self.generations,
            "runs": self.runs,
            "seed": seed,
            "dtype": self.dtype,
        }


WORKLOADS = {
    "paper": Workload(100, 50, 1000),
    "batch": Workload(100, 50, 1000, runs=1024),
    "wide": Workload(10_000, 50, 1000),
    "huge": Workload(262_144, 512, 50),
}


def random_shapes(count: int, seed: int) -> list[Workload]:
    """Log-uniform in 10 to 100,000 particles, 2 to 2,000 variables and 1 to 1,000 runs.

    Every third has one run. Each has 1,000 generations, or fewer if it is large.
    """
    rng = np.random.default_rng(seed)
    shapes: list[Workload] = []
    while len(shapes) < count:
        pop, dim, runs = (round(size) for size in 10 ** rng.uniform((1, 0.3, 0), (5, 3.3, 3)))
        shape = Workload(pop, dim, 1000, runs if len(shapes) % 3 else 1)
        if shape.variables <= _MOST_VARIABLES:
            shapes.append(shape._replace(generations=min(1000, _MOST_UPDATES // shape.variables)))
    return shapes
