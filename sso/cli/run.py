"""Minimize an objective."""

import argparse

import numpy as np

from sso.cli.flags import add_job_flags, chosen_algorithm, chosen_bounds
from sso.cli.output import FAILED, INTERRUPTED, print_json, print_table
from sso.continuous.bounds import Reals
from sso.continuous.minimize import minimize
from sso.result import Result
from sso.study.plots import check_plot_file, convergence_figure, save_figure

_PASSED_ON = (
    *("dim", "generations", "runs", "first_run", "seed", "dtype", "shift"),
    *("backend", "engine", "form", "block_size", "lanes", "threads"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_flags(parser)
    add = parser.add_argument
    add("--generations", type=int, default=1000, help="after the first population (default: 1000)")
    add("--seed", type=int, help="default: a new one, which is printed")
    add("--first-run", type=int, default=0, help="index of the first run (default: 0)")
    add("--threads", type=int, help="the most that the cpu back end may use")
    add("--plot", metavar="FILE", help="save convergence curves as .png, .pdf or .svg")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.plot is not None:
        check_plot_file(arguments.plot)
    result = minimize(
        arguments.objective,
        chosen_bounds(arguments),
        algorithm=chosen_algorithm(arguments),
        progress=True,
        **{name: getattr(arguments, name) for name in _PASSED_ON},
    )
    if arguments.json:
        print_json(result.to_json())
    else:
        print_table(_summary(result))
    if arguments.plot is not None:
        save_figure(convergence_figure(result), arguments.plot)
    return INTERRUPTED if result.interrupted else 0 if result.success else FAILED


def _summary(result: Result) -> list[tuple[str, str]]:
    settings = dict(result.algorithm)
    name = settings.pop("name")
    shift = "" if result.shift is None else f", shift {result.shift}"
    form = "" if result.form == result.engine else f" ({result.form})"
    runs = len(result.run_fun)
    rows = [
        ("problem", f"{result.objective}, {len(result.x)} variables, {result.dtype}{shift}"),
        ("algorithm", ", ".join([name, *(f"{key} {value}" for key, value in settings.items())])),
        ("runs", f"{runs} from seed {result.seed}, {result.nfev:,} evaluations each"),
        ("back end", f"{result.backend} on {result.device}, {result.engine} engine{form}"),
        (
            "time",
            f"{result.seconds:.3g} s, after {result.compile_seconds:.3g} s to compile or load",
        ),
        ("best", f"{result.fun:.8g}"),
    ]
    if runs > 1:
        rows += _spread(result.run_fun)
    x = np.array2string(result.x, precision=6, threshold=10, edgeitems=3, max_line_width=200)
    return [*rows, ("x", x), ("status", result.message)]


def _spread(values: Reals) -> list[tuple[str, str]]:
    finite = values[np.isfinite(values)].astype(np.float64)
    rows = []
    if len(finite) > 1:
        rows += [
            ("mean", f"{finite.mean():.8g} (sample deviation {finite.std(ddof=1):.4g})"),
            ("median", f"{np.median(finite):.8g}"),
            ("worst", f"{finite.max():.8g}"),
        ]
    if left_out := len(values) - len(finite):
        rows.append(("left out", f"{left_out} runs with no finite value"))
    return rows
