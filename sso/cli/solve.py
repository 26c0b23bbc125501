"""Solve a combinatorial problem by local search, or with ants."""

import argparse
import dataclasses
from pathlib import Path

from sso.cli.problem_flags import add_problem_flags, chosen_problem
from sso.cli.search_flags import SEARCH_KEYWORDS, add_search_flags, report
from sso.cli.settings import check_known, flag_of, given_settings, helps_of, setting_value
from sso.discrete.defaults import DEFAULT_GENERATIONS, DEFAULT_GENERATIONS_OF_ANTS, default_name
from sso.discrete.formats.files import load_solution, save_solution
from sso.discrete.plan import FORMS, MEMORIES
from sso.discrete.problems.base import Problem
from sso.discrete.problems.tsp import TSP
from sso.discrete.settings import Solver
from sso.discrete.solve import solve
from sso.discrete.solvers import SEARCHES, as_search
from sso.errors import SettingError
from sso.figures import check_plot_file, new_panels, save_figure
from sso.files import check_writable

_PASSED_ON = (*SEARCH_KEYWORDS, "form", "block_size", "memory")
# On a tour, one of these flags asks for local search.
_NOT_OF_ANTS = {"steps", "neighbourhood", "search", "tenure", "kick", "crossover"}
_WRITTEN = ("out", "plot", "plot_tour", "checkpoint")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_flags(parser)
    add = parser.add_argument
    add("--x0", metavar="FILE", help="a solution to start from")
    add("--out", metavar="FILE", help="save the best solution, as `sso score` reads it")
    add("--plot-tour", metavar="FILE", help="save the best tour as .png, .pdf or .svg")
    default = f"{DEFAULT_GENERATIONS}, or {DEFAULT_GENERATIONS_OF_ANTS} for aco"
    add_search_flags(parser, f"default: at most {default}; no limit with the last two below")

    add = parser.add_argument_group("algorithm", "The defaults suit the problem.").add_argument
    add("--algorithm", help=", ".join(SEARCHES))
    for name, text in helps_of(SEARCHES).items():
        add(flag_of(name), type=setting_value, help=text)
    add("--runs", type=int, default=1, help="independent runs (default: 1)")

    add = parser.add_argument_group("hardware", "All give the same solutions.").add_argument
    add("--backend", default="auto", help="auto (default), cuda or cpu")
    add("--form", help=f"force what a search runs on: {', '.join(FORMS)}")
    add("--block-size", type=int, help="threads in a GPU block")
    add("--memory", help=f"where a GPU reads the instance: {', '.join(MEMORIES)}")


def execute(arguments: argparse.Namespace) -> int:
    problem = chosen_problem(arguments)
    _check_outputs(arguments, problem)
    result = solve(
        problem,
        _chosen_algorithm(arguments, problem),
        x0=None if arguments.x0 is None else load_solution(problem, arguments.x0),
        progress=True,
        **{name: getattr(arguments, name) for name in _PASSED_ON},
    )
    try:
        if arguments.out is not None:
            save_solution(problem, result.x, arguments.out)
    finally:
        status = report(result, arguments)
    if arguments.plot_tour is not None and isinstance(problem, TSP):
        figure, (axes,) = new_panels(1, columns=1, size=(7, 7))
        problem.plot(result.x, axes)
        save_figure(figure, arguments.plot_tour)
    return status


def _chosen_algorithm(arguments: argparse.Namespace, problem: Problem) -> Solver | None:
    settings = given_settings(arguments, helps_of(SEARCHES))
    if arguments.algorithm is None and not settings:
        return None
    algorithm = as_search(
        default_name(problem) if arguments.algorithm is None else arguments.algorithm
    )
    if arguments.algorithm is None and isinstance(problem, TSP) and _NOT_OF_ANTS & {*settings}:
        algorithm = as_search(problem.advice(problem.neighbourhood()).algorithm)
    check_known(settings, algorithm, SEARCHES, "--algorithm")
    return dataclasses.replace(algorithm, **settings)


def _check_outputs(arguments: argparse.Namespace, problem: Problem) -> None:
    """Raises now whatever would lose a file, or the result of a long run."""
    owners = {
        Path(word).resolve(): "an input" for word in (arguments.problem, *(arguments.args or ()))
    }
    for name, word in given_settings(arguments, _WRITTEN).items():
        owner = owners.setdefault(Path(word).resolve(), flag_of(name))
        if owner != flag_of(name):
            raise SettingError(f"{flag_of(name)} would replace {word}, which is {owner}")
        if name.startswith("plot"):
            check_plot_file(word)
        elif name == "out":
            check_writable(Path(word))
    has_points = isinstance(problem, TSP) and problem.coordinates is not None
    if arguments.plot_tour is not None and not has_points:
        raise SettingError(
            f"--plot-tour needs cities with coordinates, and {problem.name} has none"
        )
