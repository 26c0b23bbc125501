"""The flags that `run` and `render` share. Each is a keyword of `minimize` or of an algorithm."""

import argparse
import dataclasses
from typing import Any

from sso.continuous.algorithms import ALGORITHMS, Algorithm, algorithm_class
from sso.continuous.engines.choose import ENGINES, FORMS
from sso.errors import SettingError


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
    problem("--dtype", help="float32 (default) or float64")
    problem("--shift", type=int, metavar="SEED", help="move the optimum to a seeded random place")

    algorithm = parser.add_argument_group("algorithm").add_argument
    algorithm("--algorithm", default="sso", help=f"{', '.join(ALGORITHMS)} (default: sso)")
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


def chosen_algorithm(arguments: argparse.Namespace) -> Algorithm:
    kind = algorithm_class(arguments.algorithm)
    given = {field.name: getattr(arguments, field.name) for field in _algorithm_fields()}
    settings = {name: value for name, value in given.items() if value is not None}
    if foreign := settings.keys() - {field.name for field in dataclasses.fields(kind)}:
        raise SettingError(f"{kind.name} has no setting {', '.join(sorted(foreign))}")
    return kind(**settings)


def chosen_bounds(arguments: argparse.Namespace) -> Any:
    pairs = arguments.bounds
    return pairs[0] if pairs and len(pairs) == 1 else pairs


def _algorithm_fields() -> list[dataclasses.Field[Any]]:
    fields = {each.name: each for kind in ALGORITHMS.values() for each in dataclasses.fields(kind)}
    return list(fields.values())
