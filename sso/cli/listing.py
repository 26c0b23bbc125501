"""List the objectives, problems and algorithms."""

import argparse
import dataclasses
from typing import Any

from sso.cli.output import print_json, print_table
from sso.continuous.algorithms import ALGORITHMS
from sso.continuous.objectives import load_objective, objective_names
from sso.discrete.problems.golomb import Golomb
from sso.discrete.problems.knapsack import Knapsack
from sso.discrete.problems.perceptron import Perceptron
from sso.discrete.problems.qap import QAP
from sso.discrete.problems.tsp import TSP
from sso.discrete.problems.weierstrass import Weierstrass
from sso.discrete.solvers import SEARCHES
from sso.errors import SettingError
from sso.result import plain

_PROBLEMS = {
    "a QAPLIB file": QAP,
    "a TSPLIB file": TSP,
    "an OR-Library file": Knapsack,
    "ppp:ROWSxCOLUMNS": Perceptron,
    "golomb:MARKS": Golomb,
    "weierstrass:DIM": Weierstrass,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def execute(arguments: argparse.Namespace) -> int:
    objectives = [_describe(name) for name in objective_names()]
    problems = [
        {"name": name, "description": _first_line(kind)} for name, kind in _PROBLEMS.items()
    ]
    algorithms, searches = _with_settings(ALGORITHMS), _with_settings(SEARCHES)
    if arguments.json:
        lists = {"objectives": objectives, "algorithms": algorithms}
        print_json(plain({**lists, "problems": problems, "searches": searches}))
        return 0
    rows = [(each["name"], _interval(each["bounds"]), each["description"]) for each in objectives]
    print_table([("OBJECTIVE", "BOUNDS", ""), *rows])
    for title, entries in (
        ("ALGORITHM", algorithms),
        ("PROBLEM TO SOLVE", problems),
        ("ALGORITHM TO SOLVE", searches),
    ):
        print()
        print_table([(title, ""), *((each["name"], each["description"]) for each in entries)])
    return 0


def _with_settings(kinds: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": name, "settings": dataclasses.asdict(kind()), "description": _first_line(kind)}
        for name, kind in kinds.items()
    ]


def _first_line(kind: type) -> str:
    return (kind.__doc__ or "").split("\n")[0]


def _describe(name: str) -> dict[str, Any]:
    try:
        objective = load_objective(name)
    except SettingError as error:
        # One unfinished file should not hide the others.
        return {"name": name, "bounds": None, "description": f"Unusable: {error}"}
    return {"name": name, "bounds": objective.bounds, "description": objective.description}


def _interval(bounds: Any) -> str:
    if bounds and isinstance(bounds[0], tuple):
        return f"{len(bounds)} pairs"
    return f"[{bounds[0]:g}, {bounds[1]:g}]" if bounds else "none"
