"""List the objectives and algorithms."""

import argparse
import dataclasses
from typing import Any

from sso.cli.output import print_json, print_table
from sso.continuous.algorithms import ALGORITHMS
from sso.continuous.objectives import load_objective, objective_names
from sso.errors import SettingError
from sso.result import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def execute(arguments: argparse.Namespace) -> int:
    objectives = [_describe(name) for name in objective_names()]
    algorithms: list[dict[str, Any]] = [
        {
            "name": name,
            "settings": dataclasses.asdict(kind()),
            "description": (kind.__doc__ or "").split("\n")[0],
        }
        for name, kind in ALGORITHMS.items()
    ]
    if arguments.json:
        print_json(plain({"objectives": objectives, "algorithms": algorithms}))
        return 0
    rows = [(each["name"], _interval(each["bounds"]), each["description"]) for each in objectives]
    print_table([("OBJECTIVE", "BOUNDS", ""), *rows])
    print()
    print_table([("ALGORITHM", ""), *((each["name"], each["description"]) for each in algorithms)])
    return 0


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
