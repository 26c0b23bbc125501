"""Friedman's test beside Table 7's as the paper ran it, and the Mann-Whitney test beside it."""

import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from experiments.paper.command import main
from experiments.paper.published import FUNCTIONS, TABLE_7, TABLE_A1, Function
from experiments.paper.runs import CPU_SSO, CUDA_SSO, CUDA_SSO_CHANGED, Setup, paper_job
from sso.study.claims import Claim
from sso.study.report import Section
from sso.study.statistics import Difference, Outcome, friedman, mann_whitney
from sso.study.tables import Cell, Column, Table

LEVEL = 0.05
PUBLISHED_RUNS = "Table A1"


def papers_friedman(cpu: ArrayLike, gpu: ArrayLike) -> Outcome:
    """Four groups: the first and second halves of the CPU's runs, and of the GPU's."""
    return friedman(list(np.reshape([cpu, gpu], (4, -1))))


def statistic_claim(found: Sequence[Outcome], functions: Sequence[Function], names: str) -> Claim:
    pairs = {f: (TABLE_7[f.number - 1], found[f.number - 1].statistic) for f in functions}
    apart = {f: pair for f, pair in pairs.items() if abs(pair[0] - pair[1]) > 0.005}
    gaps = "".join(f" {f} gives {b:.2f} for the printed {a:.2f}." for f, (a, b) in apart.items())
    return Claim(
        f"Table 7 follows from Table A1 on {names}.",
        "Each statistic, computed from the paper's runs in four groups, equals the printed one.",
        not apart,
        f"{len(pairs) - len(apart)} of {len(pairs)} are equal.{gaps}",
    )


def wins(tests: Sequence[Difference]) -> int:
    return sum(test.corrected_p_value < LEVEL and test.effect > 0 for test in tests)


def experiment(setup: Setup) -> Section:
    samples = {PUBLISHED_RUNS: list(zip(TABLE_A1["CPU"], TABLE_A1["GPU"], strict=True))}
    for method in (CUDA_SSO, CUDA_SSO_CHANGED):
        samples[f"ours {method.thresholds}"] = [
            (paper_job(setup, f, CPU_SSO).run_fun, paper_job(setup, f, method).run_fun)
            for f in FUNCTIONS
        ]
    friedmans = {
        name: [papers_friedman(*pair) for pair in pairs] for name, pairs in samples.items()
    }
    tests = {name: mann_whitney([(b, a) for a, b in pairs]) for name, pairs in samples.items()}

    friedman_rows: list[list[Cell]] = [[str(f), TABLE_7[f.number - 1]] for f in FUNCTIONS]
    test_rows: list[list[Cell]] = [[str(f)] for f in FUNCTIONS]
    friedman_columns, test_columns = (
        [Column("Function"), Column("Printed", ".2f")],
        [Column("Function")],
    )
    for name in samples:
        friedman_columns += [Column(f"Statistic, {name}", ".2f"), Column(f"p, {name}", ".2g")]
        test_columns += [Column(f"p, {name}", ".2g"), Column(f"Effect, {name}", "+.2f")]
        for place, (outcome, test) in enumerate(zip(friedmans[name], tests[name], strict=True)):
            friedman_rows[place] += outcome
            test_rows[place] += [test.corrected_p_value, test.effect]

    parts: list[str | Table] = [
        "The paper does not give its grouping. We infer it from the statistics that it yields: "
        "each function's runs in four groups, the first and second halves of the CPU's and of the "
        f"GPU's. Our figures compare our {CPU_SSO} with our CUDA-SSO at the thresholds shown.",
        Table("table7", "Friedman's test beside Table 7's", friedman_columns, friedman_rows),
        "Friedman's test is for matched blocks, and independent runs are not matched. The "
        "fitting test is Mann-Whitney's, here two-sided with Holm's correction over the nine "
        "functions. The effect is the rank-biserial correlation: +1 if every CUDA-SSO run beats "
        "every CPU-SSO run, and 0 if neither tends to win.",
        Table("table7_mann_whitney", "CUDA-SSO against CPU-SSO", test_columns, test_rows),
    ]
    theirs, stated, changed = map(wins, tests.values())
    others = [f for f in FUNCTIONS if f.number != 3]
    claims = [
        statistic_claim(friedmans[PUBLISHED_RUNS], others, "all functions but f3"),
        statistic_claim(friedmans[PUBLISHED_RUNS], [FUNCTIONS[2]], "f3"),
        Claim(
            "Section 4.2: CUDA-SSO is more precise than CPU-SSO.",
            "On most of the nine functions its effect is positive, with a corrected p below "
            f"{LEVEL}.",
            stated > len(FUNCTIONS) / 2,
            f"That holds on {stated} functions at equal thresholds, on {changed} when CUDA-SSO "
            f"alone takes {CUDA_SSO_CHANGED.thresholds}, and on {theirs} in the paper's own runs.",
            {f"CUDA-SSO alone at {CUDA_SSO_CHANGED.thresholds}": changed > len(FUNCTIONS) / 2},
        ),
    ]
    return Section("Table 7: significance", parts, claims)


if __name__ == "__main__":
    sys.exit(main([experiment]))
