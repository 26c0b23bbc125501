"""The flags that `run` and `render` share. Each is a keyword of `minimize` or of an algorithm."""

import argparse
import contextlib
import dataclasses
from functools import partial
from typing import Any

from sso.checks import one_of
from sso.cli.data_files import read_array
from sso.continuous.algorithms import ALGORITHMS, DEFAULT_ALGORITHM, Algorithm, Rule, as_algorithm
from sso.continuous.engines.choose import ENGINES, FORMS
from sso.continuous.inputs import DEFAULT_EQUALITY_TOL
from sso.errors import SettingError
from sso.runtime.sources import is_source_path


def add_job_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("objective", help="a name from `sso list`, or a .cu file")
    problem = parser.add_argument_group("problem").add_argument
    problem("--dim", type=int, help="number of variables")
    problem(
        "--bounds",
        type=float,
        nargs=2,
        action="append",
        metavar=("LOWER", "UPPER"),
        help="once for all variables, or once for each (default: the objective's own)",
    )
    problem("--dtype", help="float32 or float64 (default: the objective's own, or float32)")
    problem("--shift", type=int, metavar="SEED", help="move the optimum to a seeded random place")
    problem(
        "--integrality",
        type=_truth,
        nargs="+",
        metavar="0|1",
        help="1 for an integer: once for all variables, or once for each",
    )
    problem("--x0", type=float, nargs="+", metavar="X", help="a point for the first population")
    problem(
        "--maximize",
        action=argparse.BooleanOptionalAction,
        help="whether higher is better (default: the objective's own, or no)",
    )
    problem("--args", nargs="+", default=(), metavar="FILE", help=".npy or .csv files, or numbers")
    problem(
        "--equality-tol",
        type=float,
        default=DEFAULT_EQUALITY_TOL,
        help=f"how far off an equality still holds (default: {DEFAULT_EQUALITY_TOL})",
    )

    algorithm = parser.add_argument_group("algorithm").add_argument
    algorithm(
        "--algorithm",
        default=DEFAULT_ALGORITHM,
        help=f"{', '.join(ALGORITHMS)}, or a rule's .cu file (default: {DEFAULT_ALGORITHM})",
    )
    algorithm(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the rule; --NAME VALUE works too, unless that is another flag",
    )
    for field in _algorithm_fields():
        algorithm(
            f"--{field.name.replace('_', '-')}",
            type=type(field.default),
            help=f"{field.metadata.get('help', field.name)} (default: {field.default})",
        )
    algorithm("--runs", type=int, default=1, help="independent runs (default: 1)")

    hardware = parser.add_argument_group("hardware", "None of these changes a result.").add_argument
    hardware("--backend", default="auto", help="auto (default), cuda or cpu")
    hardware("--engine", default="auto", help=f"{', '.join(ENGINES)} (default: auto)")
    hardware("--form", help=f"force one of {', '.join(FORMS)}")
    hardware("--block-size", type=int, help="threads in a GPU block")
    hardware("--lanes", type=int, help="GPU threads that share a particle")


def add_rule_flags(parser: argparse.ArgumentParser, algorithm: str) -> None:
    """A flag for each parameter of an own rule."""
    for name in Rule(algorithm).parameters() if is_source_path(algorithm) else ():
        with contextlib.suppress(argparse.ArgumentError):  # the flag is taken
            parser.add_argument(
                f"--{name.replace('_', '-')}",
                dest="set",
                action="append",
                type=partial(_named_value, name),
                metavar="VALUE",
                help="a parameter of the rule",
            )


def chosen_algorithm(arguments: argparse.Namespace) -> Algorithm:
    algorithm = as_algorithm(arguments.algorithm)
    given = {field.name: getattr(arguments, field.name) for field in _algorithm_fields()}
    settings = {name: value for name, value in given.items() if value is not None}
    settings.update(arguments.set)
    if isinstance(algorithm, Rule):
        return Rule(algorithm.source, **settings)
    for name in sorted(settings.keys() - {"pop", *algorithm.parameters()}):
        for kind in ALGORITHMS.values():
            if name in kind().parameters():
                raise SettingError(
                    f"{algorithm.name} has no setting {name}; add --algorithm {kind.name}"
                )
        one_of("setting", name, algorithm.parameters())
    return dataclasses.replace(algorithm, **settings)


def chosen_problem(arguments: argparse.Namespace) -> dict[str, Any]:
    """As keywords of `minimize`."""
    names = ("dim", "dtype", "shift", "integrality", "x0", "maximize", "equality_tol")
    return {
        **{name: getattr(arguments, name) for name in names},
        "bounds": chosen_bounds(arguments),
        "args": tuple(map(read_array, arguments.args)),
    }


def chosen_bounds(arguments: argparse.Namespace) -> Any:
    pairs = arguments.bounds
    return pairs[0] if pairs and len(pairs) == 1 else pairs


def _truth(word: str) -> bool:
    if word.lower() not in ("0", "1", "false", "true"):
        raise argparse.ArgumentTypeError(f"{word!r} is neither 0 nor 1")
    return word.lower() in ("1", "true")


def _setting(word: str) -> tuple[str, float]:
    name, _, value = word.partition("=")
    return _named_value(name, value)


def _named_value(name: str, value: str) -> tuple[str, float]:
    try:
        return name.replace("-", "_"), int(value) if name == "pop" else float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{name} must be set to a number, not {value!r}") from None


def _algorithm_fields() -> list[dataclasses.Field[Any]]:
    fields = {each.name: each for kind in ALGORITHMS.values() for each in dataclasses.fields(kind)}
    return list(fields.values())
