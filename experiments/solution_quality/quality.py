"""Compares mean best values over 200 runs with the CPU column of the paper's Table 6.

    python -m experiments.solution_quality.quality

The p-value is a two-sided Mann-Whitney test against the 20 runs of the paper's Table A1.
"""

from collections.abc import Iterator
from typing import NamedTuple

import sso
from experiments.paper.published import DIM, FUNCTIONS, TABLE_6, TABLE_A1
from experiments.timing import new_parser, run_script
from sso.study.statistics import mann_whitney, summarize

RUNS, SEED = 200, 1


class Comparison(NamedTuple):
    objective: str
    published: float
    mean: float
    p_value: float

    @property
    def difference(self) -> float:
        return self.mean / self.published - 1


def compare(algorithm: str, backend: str | sso.Backend = "auto") -> Iterator[Comparison]:
    for function in FUNCTIONS[:7]:
        result = sso.minimize(
            function.objective, dim=DIM, algorithm=algorithm, runs=RUNS, seed=SEED, backend=backend
        )
        ours, theirs = result.uninterrupted().run_fun, TABLE_A1["CPU"][function.number - 1]
        published, _, _ = TABLE_6["CPU"][function.number - 1]
        (test,) = mann_whitney([(ours, theirs)])
        yield Comparison(function.objective, published, summarize(ours).mean, test.p_value)


def main() -> None:
    new_parser().parse_args()
    for algorithm in ("sso", "sso-sequential"):
        print(f"\n{algorithm:18} {'Table 6':>10} {'ours':>10} {'difference':>10} {'p':>6}")
        for row in compare(algorithm):
            print(
                f"{row.objective:18} {row.published:10.2f} {row.mean:10.2f} "
                f"{row.difference:+10.1%} {row.p_value:6.3f}"
            )


if __name__ == "__main__":
    run_script(main)
