"""What `run` and `solve` share: flags for seeds, stopping and saving, and how a result is shown."""

import argparse

from sso.checkpoint import DEFAULT_SECONDS
from sso.cli.output import FAILED, INTERRUPTED, print_json
from sso.figures import convergence_figure, save_figure
from sso.result import Result

SEARCH_KEYWORDS = (
    *("runs", "first_run", "seed", "checkpoint", "checkpoint_every", "backend", "threads"),
    *("generations", "target", "patience", "max_evals", "max_time"),
)


def add_search_flags(parser: argparse.ArgumentParser, about_generations: str) -> None:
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
    stop("--generations", type=int, help=about_generations)
    stop("--target", type=number, help="a value that is good enough")
    stop("--patience", type=int, help="generations with nothing better")
    stop("--max-evals", type=float, help="the most points that a run may try")
    stop("--max-time", type=float, metavar="SECONDS", help="for all runs together")


def number(word: str) -> float:
    """A whole one keeps all its digits."""
    try:
        return int(word)
    except ValueError:
        return float(word)


def report(result: Result, arguments: argparse.Namespace) -> int:
    """Prints and plots it, and returns the exit status."""
    if arguments.json:
        print_json(result.to_json())
    else:
        print(result)
    if arguments.plot is not None:
        save_figure(convergence_figure(result), arguments.plot)
    return INTERRUPTED if result.interrupted else 0 if result.success else FAILED
