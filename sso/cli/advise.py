"""Predict which hardware mapping runs a job fastest."""

import argparse
from pathlib import Path
from typing import Any

from sso.cli.algorithm_flags import add_algorithm_flags, chosen_algorithm
from sso.cli.flags import add_shape_flags, chosen_bounds
from sso.cli.output import FAILED, print_json
from sso.continuous.calibration.keys import COSTS
from sso.stopping import DEFAULT_GENERATIONS
from sso.study.advisor.advise import advise
from sso.study.data_files import read_array
from sso.study.python_files import names_python_object, run_python_file, split_reference

_PASSED_ON = (
    *("dim", "dtype", "integrality", "vectorized", "workers", "generations", "runs", "backend"),
    *("threads", "verify", "recalibrate", "calibration", "export"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("objective", nargs="?", help="a name from `sso list`, a .cu file, or FILE.py:FUNCTION")
    add(
        "--cost",
        "--objective",
        help=f"the objective's class ({', '.join(COSTS)}), or the objective itself",
    )
    add("--generations", type=int, default=DEFAULT_GENERATIONS, help="default: %(default)s")
    problem = parser.add_argument_group("problem")
    add_shape_flags(problem)
    problem.add_argument("--vectorized", action="store_true", help="the Python function takes rows")
    problem.add_argument("--workers", type=int, default=1, help="processes for a Python function")
    add_algorithm_flags(parser)

    add = parser.add_argument_group("measuring").add_argument
    add("--backend", default="auto", help="auto (default), cuda, or cpu to leave a GPU out")
    add("--threads", type=int, help="how many count as all cores")
    add("--verify", action="store_true", help="run every mapping too")
    add("--recalibrate", action="store_true", help="measure even if there is a calibration")
    add("--export", metavar="FILE", help="write all of this machine's calibrations there")
    add("--calibration", metavar="FILE", help="ask about the machine that exported this")


def execute(arguments: argparse.Namespace) -> int:
    advice = advise(
        _objective(arguments.objective),
        chosen_bounds(arguments),
        tuple(map(read_array, arguments.args)),
        cost=_objective(arguments.cost),
        algorithm=chosen_algorithm(arguments),
        progress=True,
        **{name: getattr(arguments, name) for name in _PASSED_ON},
    )
    if arguments.json:
        print_json(advice.to_json())
    else:
        print(advice)
    return FAILED if any(row.get("same_bits") is False for row in advice.mappings) else 0


def _objective(word: str | None) -> Any:
    if word is None or not names_python_object(word):
        return word
    path, name = split_reference(word)
    return run_python_file(Path(path)).get(name)
