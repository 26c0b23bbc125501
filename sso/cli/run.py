"""Minimize an objective."""

import argparse

from sso.checkpoint_file import DEFAULT_SECONDS
from sso.cli.algorithm_flags import chosen_algorithm, chosen_swarms
from sso.cli.flags import add_job_flags, chosen_problem
from sso.cli.output import FAILED, INTERRUPTED, print_json
from sso.continuous.minimize import minimize
from sso.figures import check_plot_file, convergence_figure, save_figure

_PASSED_ON = (
    *("runs", "first_run", "seed", "checkpoint", "checkpoint_every"),
    *("generations", "target", "patience", "max_evals", "max_time"),
    *("backend", "model", "engine", "form", "block_size", "lanes", "threads"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_flags(parser)
    add = parser.add_argument
    add("--seed", type=int, help="default: a new one, which is printed")
    add("--first-run", type=int, default=0, help="index of the first run (default: 0)")
    add("--threads", type=int, help="the most that the cpu back end may use")
    add("--plot", metavar="FILE", help="save convergence curves as .png, .pdf or .svg")
    add("--checkpoint", metavar="FILE", help="save the state there, and resume from it")
    add(
        "--checkpoint-every",
        type=float,
        default=DEFAULT_SECONDS,
        metavar="SECONDS",
        help=f"between two saves (default: {DEFAULT_SECONDS:g})",
    )

    stop = parser.add_argument_group("stopping", "The first that applies ends a run.").add_argument
    stop(
        "--generations",
        type=int,
        help="after the first population (default: 1000, or no limit with the last two below)",
    )
    stop("--target", type=float, help="a value that is good enough")
    stop("--patience", type=int, help="generations with nothing better")
    stop("--max-evals", type=float, help="the most points that a run may try")
    stop("--max-time", type=float, metavar="SECONDS", help="for all runs together")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.plot is not None:
        check_plot_file(arguments.plot)
    result = minimize(
        arguments.objective,
        **chosen_problem(arguments),
        algorithm=chosen_algorithm(arguments),
        swarms=chosen_swarms(arguments),
        progress=True,
        **{name: getattr(arguments, name) for name in _PASSED_ON},
    )
    if arguments.json:
        print_json(result.to_json())
    else:
        print(result)
    if arguments.plot is not None:
        save_figure(convergence_figure(result), arguments.plot)
    return INTERRUPTED if result.interrupted else 0 if result.success else FAILED
