"""The flags that `run` and `render` share. Each is a keyword of `minimize` or of an algorithm."""

import argparse
from typing import Any

from sso.cli.algorithm_flags import add_algorithm_flags, add_swarms_flags
from sso.continuous.engines.choose import ENGINES, FORMS, MODELS
from sso.continuous.inputs import DEFAULT_EQUALITY_TOL
from sso.study.data_files import read_array


def add_shape_flags(group: argparse._ArgumentGroup) -> None:
    """Those that `advise` takes too."""
    problem = group.add_argument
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
    problem(
        "--integrality",
        type=_truth,
        nargs="+",
        metavar="0|1",
        help="1 for an integer: once for all variables, or once for each",
    )
    problem("--args", nargs="+", default=(), metavar="FILE", help=".npy or .csv files, or numbers")


def add_job_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("objective", help="a name from `sso list`, or a .cu file")
    group = parser.add_argument_group("problem")
    add_shape_flags(group)
    problem = group.add_argument
    problem("--shift", type=int, metavar="SEED", help="move the optimum to a seeded random place")
    problem("--x0", type=float, nargs="+", metavar="X", help="a point for the first population")
    problem(
        "--maximize",
        action=argparse.BooleanOptionalAction,
        help="whether higher is better (default: the objective's own, or no)",
    )
    problem(
        "--equality-tol",
        type=float,
        default=DEFAULT_EQUALITY_TOL,
        help=f"how far off an equality still holds (default: {DEFAULT_EQUALITY_TOL})",
    )
    problem(
        "--fast-math",
        action="store_true",
        help="quicker and less exact math::, whose bits differ between back ends",
    )
    add_algorithm_flags(parser)
    add_swarms_flags(parser)

    hardware = parser.add_argument_group("hardware", "All give the same bits.").add_argument
    hardware("--backend", default="auto", help="auto (default), cuda or cpu")
    hardware("--mapping", help="as `sso advise` names them, such as step=cores,update=gpu")
    hardware("--model", help=f"{', '.join(MODELS)}, which makes --swarms islands the default")
    hardware("--engine", default="auto", help=f"{', '.join(ENGINES)} (default: auto)")
    hardware("--form", help=f"force one of {', '.join(FORMS)}")
    hardware("--block-size", type=int, help="threads in a GPU block")
    hardware("--lanes", type=int, help="GPU threads that share a particle")


def chosen_problem(arguments: argparse.Namespace) -> dict[str, Any]:
    """As keywords of `minimize`."""
    names = ("dim", "dtype", "shift", "integrality", "x0", "maximize", "equality_tol", "fast_math")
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
