"""Compares mean best values over 200 runs with the CPU column of the paper's Table 6.

    python -m experiments.quality

The p-value is a two-sided Mann-Whitney test against the 20 runs of the paper's Table A1.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

import sso

RUNS, SEED = 200, 1

# Zhu et al. (2025), Table 6: the means of CPU-SSO on f1 to f7.
TABLE_6 = {
    "sphere": 54.9497,
    "ellipsoid": 1152.7869,
    "rotated-ellipsoid": 192950.2539,
    "rosenbrock": 1573.8801,
    "rastrigin": 269.3232,
    "ackley": 16.7117,
    "griewank": 199.0340,
}
TABLE_A1 = Path(__file__).parent / "data" / "table_a1_cpu.txt"


class Comparison(NamedTuple):
    objective: str
    published: float
    mean: float
    p_value: float

    @property
    def difference(self) -> float:
        return self.mean / self.published - 1


def compare(algorithm: str, backend: str = "auto") -> Iterator[Comparison]:
    for (name, published), their_runs in zip(TABLE_6.items(), np.loadtxt(TABLE_A1).T, strict=True):
        result = sso.minimize(
            name,
            dim=50,
            algorithm=algorithm,
            generations=1000,
            runs=RUNS,
            seed=SEED,
            backend=backend,
        )
        if result.interrupted:
            raise KeyboardInterrupt
        our_runs = result.run_fun.astype(np.float64)
        yield Comparison(
            name, published, our_runs.mean(), mannwhitneyu(our_runs, their_runs).pvalue
        )


def main() -> None:
    for algorithm in ("sso", "sso-sequential"):
        print(f"\n{algorithm:18} {'Table 6':>10} {'ours':>10} {'difference':>10} {'p':>6}")
        for row in compare(algorithm):
            print(
                f"{row.objective:18} {row.published:10.2f} {row.mean:10.2f} "
                f"{row.difference:+10.1%} {row.p_value:6.3f}"
            )


if __name__ == "__main__":
    main()
