"""Print the cost or profit of a solution in a file."""

import argparse

from sso.cli.output import FAILED, print_json
from sso.cli.problem_flags import add_problem_flags, chosen_problem
from sso.discrete.formats.files import load_solution
from sso.result import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_flags(parser)
    parser.add_argument("solution", help="a TSPLIB tour, a QAPLIB solution, or a list of numbers")


def execute(arguments: argparse.Namespace) -> int:
    problem = chosen_problem(arguments)
    x = load_solution(problem, arguments.solution)
    cost = problem.cost(x)
    fault = problem.fault_in(x)
    if arguments.json:
        fields = {"x": x, "fun": cost, "success": not fault, "message": fault}
        print_json(plain({"objective": problem.name, **fields}))
    else:
        print(f"{cost} {fault}".rstrip())
    return FAILED if fault else 0
