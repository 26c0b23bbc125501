"""The command line of these experiments, and their instances."""

import argparse
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sso
from experiments.reports import Setup, Study
from sso.runtime.host import side_by_side

Call = dict[str, Any]  # keywords of `solve`

PREFACE = """\
The framework and the comparisons follow Luong, "Parallel Metaheuristics on GPU" (2011). The named
instances are from QAPLIB (Burkard, Karisch and Rendl) and TSPLIB (Reinelt), and are used if
`--data` holds them. The others are random ones of our own. Times leave out compiling."""


@dataclass(frozen=True)
class SearchSetup(Setup):
    data: Path | None

    @classmethod
    def add_flags(cls, parser: argparse.ArgumentParser) -> None:
        about = "a folder in or below which the public instances lie"
        parser.add_argument("--data", type=Path, metavar="DIR", help=about)

    def __post_init__(self) -> None:
        if self.data is not None and not self.data.is_dir():
            raise sso.SettingError(f"--data must be a folder, and {self.data} is none")

    @property
    def seeds(self) -> list[int]:
        return [(self.seed + k) % 2**64 for k in range(self.repeats)]

    def seconds(self, in_full: float) -> float:
        return 0.02 if self.quick else in_full

    def instance(self, file_name: str, index: int = 0) -> sso.Problem | None:
        """None if it is not there."""
        names = (file_name, f"{file_name}.gz")
        found = [path for name in names for path in self.data.rglob(name)] if self.data else []
        return sso.load(min(found), index) if found else None


main = Study("Local search", PREFACE, SearchSetup).main


def random_qap(n: int) -> sso.QAP:
    """Symmetric, with entries from 0 to 99, as in QAPLIB's tai...a."""
    a, b = np.triu(np.random.default_rng(n).integers(0, 100, (2, n, n)), 1)
    return sso.QAP(a + a.T, b + b.T, f"random QAP of {n}")


def random_tsp(n: int) -> sso.TSP:
    points = np.random.default_rng(n).integers(0, 10**6, (n, 2))
    return sso.TSP(points, metric="EUC_2D", name=f"random TSP of {n:,}")


def run(call: Call, seed: int, **changes: Any) -> sso.Result:
    return sso.solve(**{**call, **changes}, seed=seed).uninterrupted()


def compile_all(calls: Iterable[Call]) -> None:
    side_by_side(partial(run, call, 0, generations=0) for call in calls)


def evaluations_a_second(setup: SearchSetup, call: Call) -> float:
    results = (run(call, seed) for seed in setup.seeds)
    return float(statistics.median(each.run_nfev.sum() / each.seconds for each in results))
