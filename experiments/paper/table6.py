"""Tables 6 and A1: the values that CPU-SSO and CUDA-SSO reach on f1 to f9."""

import sys
from collections.abc import Sequence
from functools import cache

import numpy as np

import sso
from experiments.paper.command import main
from experiments.paper.published import DIM, FUNCTIONS, TABLE_6, TABLE_A1, Function
from experiments.paper.runs import (
    CPU_SSO,
    CUDA_SSO,
    CUDA_SSO_CHANGED,
    METHODS,
    OTHER_BOXES,
    RAW_COLUMNS,
    Method,
    Setup,
    paper_job,
    raw_rows,
)
from sso.study.claims import Claim
from sso.study.report import Section
from sso.study.statistics import mann_whitney, summarize
from sso.study.tables import Cell, Column, Table

CASES = (*FUNCTIONS, *OTHER_BOXES)
LEVEL = 0.01
ROUNDING = 0.006  # Table A1 has two decimals


def column_of(method: Method) -> str:
    return "CPU" if method.sequential else "GPU"


@cache
def p_values(setup: Setup, method: Method) -> dict[Function, float]:
    """Our runs against the paper's, with Holm's correction over the rows of one table."""
    theirs = TABLE_A1[column_of(method)]
    pairs = [(paper_job(setup, f, method).run_fun, theirs[f.number - 1]) for f in CASES]
    return {f: test.corrected_p_value for f, test in zip(CASES, mann_whitney(pairs), strict=True)}


def comparison(setup: Setup, method: Method, name: str) -> Table:
    rows: list[list[Cell]] = []
    for f, p_value in p_values(setup, method).items():
        ours = summarize(paper_job(setup, f, method).run_fun)
        theirs = TABLE_6[column_of(method)][f.number - 1]
        side_by_side = [value for pair in zip(theirs, ours, strict=True) for value in pair]
        rows.append([f"{f} {f.box}" if f.number > 7 else str(f), *side_by_side, p_value])
    figures = ("mean", "deviation", "minimum")
    columns = [Column(f"{who} {what}", ",.2f") for what in figures for who in ("Paper's", "Our")]
    title = f"Our {method} beside Table 6's {column_of(method)} column"
    return Table(name, title, [Column("Function"), *columns, Column("p", ".2g")], rows)


def column_claim(setup: Setup, method: Method, functions: Sequence[Function]) -> Claim:
    moved = [other for other in OTHER_BOXES if other.number == functions[0].number]
    thresholds = f"thresholds {CUDA_SSO_CHANGED.thresholds}"
    trials = {"as stated": (method, functions)}
    if not method.sequential:
        trials[thresholds] = (CUDA_SSO_CHANGED, functions)
    if moved:
        box = f"the box {moved[0].box}"
        trials[box] = (method, moved)
        if not method.sequential:
            trials[f"{box} and {thresholds}"] = (CUDA_SSO_CHANGED, moved)
    lowest = {
        change: min(p_values(setup, each)[f] for f in cases)
        for change, (each, cases) in trials.items()
    }
    holds = {change: p_value >= LEVEL for change, p_value in lowest.items()}
    names = f"{functions[0]} to {functions[-1]}" if len(functions) > 1 else str(functions[0])
    return Claim(
        f"Table 6: the {column_of(method)} column on {names}.",
        f"No corrected p is below {LEVEL}.",
        holds.pop("as stated"),
        "The lowest p is " + "; ".join(f"{p:.2g} ({change})" for change, p in lowest.items()) + ".",
        holds,
    )


def arithmetic_claim() -> Claim:
    def agreeing(ddof: int) -> int:
        runs = np.concatenate(list(TABLE_A1.values()))
        derived = np.column_stack([runs.mean(1), runs.std(1, ddof=ddof), runs.min(1)])
        return int((abs(derived - np.concatenate(list(TABLE_6.values()))) <= ROUNDING).sum())

    figures = np.size(list(TABLE_6.values()))
    return Claim(
        "Table 6 summarises Table A1.",
        f"Every mean, population deviation and minimum of Table A1 is within {ROUNDING} of it.",
        agreeing(0) == figures,
        f"{agreeing(0)} of {figures} figures agree; with sample deviations, {agreeing(1)} would.",
    )


def lowest_f9() -> float:
    """f9 is a sum of equal terms, so its minimum is DIM times that of one variable."""
    grid = np.linspace(*FUNCTIONS[8].bounds, 10_001)[:, None]
    return DIM * float(np.min(sso.evaluate("schwefel", grid, dtype="float64", backend="cpu")))


def table_a1(setup: Setup, method: Method, name: str) -> Table:
    values = np.transpose([paper_job(setup, f, method).run_fun for f in FUNCTIONS]).tolist()
    columns = [Column("Run", "d"), *(Column(str(f), ".2f") for f in FUNCTIONS)]
    rows = [[run, *row] for run, row in enumerate(values, start=1)]
    return Table(name, f"The runs of our {method}, as in Table A1", columns, rows)


def experiment(setup: Setup) -> Section:
    named = dict(zip(("cpu", "cuda", "cuda_changed"), METHODS, strict=True))
    their_f9 = np.array([runs[8] for runs in TABLE_A1.values()])
    floor = lowest_f9()
    parts: list[str | Table] = [
        f"Each row is {setup.runs} runs of 100 particles, 50 variables and 1,000 generations in "
        "float32. Deviations divide by n, as the paper's do. p is a two-sided Mann-Whitney test "
        "against the paper's 20 runs in Table A1, with Holm's correction over the table's rows. A "
        "large p says that these samples cannot tell the two apart, not that they are equal.",
        *(comparison(setup, method, f"table6_{name}") for name, method in named.items()),
        f"{CUDA_SSO_CHANGED.thresholds} are the thresholds of the paper's Algorithm 1. They are "
        f"also what {CUDA_SSO.thresholds} become if the branches are ordered gBest, pBest, keep, "
        "as in other work on SSO. Where they match the GPU column, a difference in settings "
        "would be enough to explain its gain over the CPU column. That is an inference.",
        "We chose f8's second box after seeing that the stated one does not match, so a match "
        f"there is weaker evidence. f9's second box is the usual one. On {FUNCTIONS[8].box}, f9 "
        f"as we read it cannot fall below {floor:,.2f}, and {(their_f9 < floor).sum()} of the "
        f"paper's {their_f9.size} runs lie below that. We infer that its function or box differs "
        "from ours.",
    ]
    groups = (FUNCTIONS[:7], FUNCTIONS[7:8], FUNCTIONS[8:])
    claims = [
        column_claim(setup, method, group) for method in (CPU_SSO, CUDA_SSO) for group in groups
    ]
    rows = [row for method in METHODS for f in CASES for row in raw_rows(setup, f, method)]
    return Section(
        "Tables 6 and A1: precision",
        parts,
        [*claims, arithmetic_claim()],
        appendices=[table_a1(setup, method, f"tableA1_{name}") for name, method in named.items()],
        raw=[Table("precision", "every run's best value", RAW_COLUMNS, rows)],
    )


if __name__ == "__main__":
    sys.exit(main([experiment]))
