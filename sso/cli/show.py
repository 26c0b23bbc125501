"""`sso list` and `sso render`, which show what the package offers and what it would compile."""

import argparse
import dataclasses
from typing import Any

import numpy as np

from sso.checks import one_of
from sso.cli import options, run
from sso.continuous.algorithms import ALGORITHMS
from sso.continuous.engines.choose import check_wishes
from sso.continuous.job import make_job
from sso.continuous.mapping import as_mapping
from sso.continuous.mixed import CardSide
from sso.continuous.objectives import load_objective, objective_names
from sso.continuous.task import make_task
from sso.discrete.problems.golomb import Golomb
from sso.discrete.problems.knapsack import Knapsack
from sso.discrete.problems.perceptron import Perceptron
from sso.discrete.problems.qap import QAP
from sso.discrete.problems.tsp import TSP
from sso.discrete.problems.weierstrass import Weierstrass
from sso.discrete.request import SEARCHES
from sso.errors import SettingError
from sso.runtime.backend import Hardware
from sso.runtime.choose import BACKEND_NAMES
from sso.runtime.render import render
from sso.study.tables import aligned

_PROBLEMS = {
    "a QAPLIB file": QAP,
    "a TSPLIB file": TSP,
    "an OR-Library file": Knapsack,
    "ppp:ROWSxCOLUMNS": Perceptron,
    "golomb:MARKS": Golomb,
    "weierstrass:DIM": Weierstrass,
}

_PAPER_DIM = 50
_SAMPLES = 1000  # of each array in args, if none is given
_NOMINAL_GPU = Hardware(32, 132, 228 * 2**10, True, 50 * 2**20, 12.8, cluster=8)  # an H100
_NOMINAL_CPU = Hardware(warp=1, processors=1)


def list_names(arguments: argparse.Namespace) -> int:
    """List the objectives, problems and algorithms."""
    objectives = [_describe(name) for name in objective_names()]
    problems = [
        {"name": name, "description": _first_line(kind)} for name, kind in _PROBLEMS.items()
    ]
    algorithms, searches = _with_settings(ALGORITHMS), _with_settings(SEARCHES)
    rows = [(each["name"], _interval(each["bounds"]), each["description"]) for each in objectives]
    tables: list[list[tuple[str, ...]]] = [[("OBJECTIVE", "BOUNDS", ""), *rows]]
    titled = {"ALGORITHM": algorithms, "PROBLEM TO SOLVE": problems, "ALGORITHM TO SOLVE": searches}
    for title, entries in titled.items():
        tables.append([(title, ""), *((each["name"], each["description"]) for each in entries)])
    fields = {"objectives": objectives, "algorithms": algorithms}
    fields |= {"problems": problems, "searches": searches}
    options.print_output(arguments, fields, "\n\n".join(map(aligned, tables)))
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


def add_render_arguments(parser: argparse.ArgumentParser) -> None:
    run.add_job_flags(parser)
    parser.epilog = f"Here --dim defaults to {_PAPER_DIM}, and --backend auto means cuda."


def render_source(arguments: argparse.Namespace) -> int:
    """Print the self-contained source that `sso run` would compile. It needs no GPU or compiler."""
    objective, keywords = load_objective(arguments.objective), run.chosen_problem(arguments)
    sized = len(arguments.bounds or ()) > 1 or arguments.x0 or objective.dim
    if keywords["dim"] is None and not sized:
        keywords["dim"] = _PAPER_DIM
    keywords["bounds"] = keywords["bounds"] or objective.bounds or (-1e6, 1e6)
    if objective.args.needed and not keywords["args"]:
        keywords["args"] = (np.zeros(max(keywords["dim"] or 0, _SAMPLES)),) * objective.args.needed
    problem = make_task(objective, **keywords).problem
    algorithm, swarms = options.chosen_algorithm(arguments), run.chosen_swarms(arguments)
    mapping = (
        None if arguments.mapping is None else as_mapping(arguments.mapping, algorithm.operations)
    )
    wishes = check_wishes(
        arguments.engine,
        arguments.form,
        arguments.lanes,
        arguments.block_size,
        arguments.model,
        mapping,
    )
    backend = one_of("backend", arguments.backend, BACKEND_NAMES)
    if backend == "auto":
        on_host = (
            algorithm.sequential or wishes.form == "flat" or (mapping and not mapping.uses_gpu)
        )
        backend = "cpu" if on_host else "cuda"
    in_operations = mapping is not None and not mapping.fused
    hardware = _NOMINAL_CPU if backend == "cpu" or in_operations else _NOMINAL_GPU
    if wishes.engine == "naive":
        raise SettingError(
            "the naive model compiles two sources; --engine staged renders the device's one"
        )
    job = make_job(problem, algorithm, hardware, wishes, runs=arguments.runs, swarms=swarms)
    if in_operations and backend == "cuda":
        job = CardSide.job_for(job, _NOMINAL_GPU)
    job.check_size()
    source = render(job.recipe).text
    fields = {"backend": backend, "engine": job.plan.engine, "form": job.plan.form}
    options.print_output(arguments, fields | {"source": source}, source.removesuffix("\n"))
    return 0
