"""Print the self-contained source that `sso run` would compile. This needs no GPU or compiler."""

import argparse

from sso.checks import one_of
from sso.cli.flags import add_job_flags, chosen_algorithm, chosen_bounds
from sso.cli.output import print_json
from sso.continuous.engines.choose import check_wishes
from sso.continuous.job import make_job
from sso.continuous.objectives import load_objective
from sso.continuous.problem import make_problem
from sso.runtime.backend import Hardware
from sso.runtime.choose import BACKEND_NAMES
from sso.runtime.render import render

_PAPER_DIM = 50
_NOMINAL_GPU = Hardware(32, 132, 228 * 2**10, True, 50 * 2**20, 12.8)  # an H100
_NOMINAL_CPU = Hardware(warp=1, processors=1)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_flags(parser)
    parser.epilog = f"Here --dim defaults to {_PAPER_DIM}, and --backend auto means cuda."


def execute(arguments: argparse.Namespace) -> int:
    bounds = chosen_bounds(arguments) or load_objective(arguments.objective).bounds or (0, 1)
    per_variable = len(arguments.bounds or ()) > 1
    dim = _PAPER_DIM if arguments.dim is None and not per_variable else arguments.dim
    problem = make_problem(arguments.objective, bounds, dim, arguments.dtype, arguments.shift)
    algorithm = chosen_algorithm(arguments)
    wishes = check_wishes(arguments.engine, arguments.form, arguments.lanes, arguments.block_size)
    backend = one_of("backend", arguments.backend, BACKEND_NAMES)
    if backend == "auto":
        backend = "cpu" if algorithm.sequential or wishes.form == "flat" else "cuda"
    hardware = _NOMINAL_CPU if backend == "cpu" else _NOMINAL_GPU
    job = make_job(problem, algorithm, hardware, wishes, runs=arguments.runs)
    job.check_size()
    source = render(job.recipe).text
    if arguments.json:
        plan = job.plan
        print_json({"backend": backend, "engine": plan.engine, "form": plan.form, "source": source})
    else:
        print(source, end="")
    return 0
