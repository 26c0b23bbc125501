"""The arguments by which `solve` and `score` name a problem."""

import argparse

from sso.cli.search_flags import number
from sso.discrete.formats.files import GENERATED, load
from sso.discrete.problems.base import Problem
from sso.discrete.problems.custom import CustomProblem
from sso.errors import SettingError
from sso.study.data_files import read_array

_OF_OWN_FILE = ("n", "args", "bounds", "dtype", "floor")


def add_problem_flags(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(GENERATED.values())
    add = parser.add_argument
    add(
        "problem",
        help=f"a TSPLIB, QAPLIB or OR-Library file, a name such as {names}, or your .cu file",
    )
    add(
        "--index",
        type=int,
        default=0,
        help="which of a file's knapsacks, or which ppp (default: 0)",
    )
    own = parser.add_argument_group("a problem in a .cu file").add_argument
    own("--n", type=int, help="entries in a solution")
    own("--args", nargs="+", metavar="FILE", help=".npy or .csv files, or numbers")
    own("--bounds", type=number, nargs=2, metavar=("LOWER", "UPPER"), help="of every entry")
    own("--dtype", help="of costs: int64 or float64 (default: int64 if all data are whole)")
    own("--floor", type=number, help="a cost that nothing can beat")


def chosen_problem(arguments: argparse.Namespace) -> Problem:
    given = {name: vars(arguments)[name] for name in _OF_OWN_FILE}
    given = {name: value for name, value in given.items() if value is not None}
    if not (arguments.problem.endswith(".cu") and "n" in given):
        problem = load(arguments.problem, arguments.index)
        if given:
            raise SettingError(f"--{next(iter(given))} is only for a problem in a .cu file")
        return problem
    if arguments.index:
        raise SettingError(f"{arguments.problem} is one problem, so it takes no --index")
    given["args"] = [read_array(word) for word in given.get("args", ())]
    return CustomProblem(arguments.problem, **given)
