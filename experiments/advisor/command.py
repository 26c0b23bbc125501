"""The command line of these experiments."""

import argparse
from dataclasses import dataclass
from typing import Any

import sso
from experiments.reports import Setup, Study

PREFACE = """\
The source is Zgeras, Brehm and Akselrod, "Function Based Benchmarks to Abstract Parallel Hardware
and Predict Efficient Code Partitioning". Times are of whole warm calls in float32."""

KINDS = [
    f"{algorithm}:{cost}"
    for algorithm in ("ga", "pso", "sso")
    for cost in ("linear", "quadratic", "trigonometric")
]


@dataclass(frozen=True)
class AdvisorSetup(Setup):
    kinds: list[str]
    configurations: int

    @classmethod
    def add_flags(cls, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "--kinds",
            nargs="+",
            default=KINDS,
            choices=KINDS,
            metavar="ALGORITHM:COST",
            help="for accuracy (default: all nine)",
        )
        add("--configurations", type=int, default=45, help="for accuracy (default: 45)")

    def advise(self, **job: Any) -> sso.Advice:
        return sso.advise(**job, backend=self.backend)

    def run(self, mapping: str, **job: Any) -> sso.Result:
        return sso.minimize(**job, mapping=mapping, seed=self.seed).uninterrupted()


main = Study("Predicting the best hardware mapping", PREFACE, AdvisorSetup).main
