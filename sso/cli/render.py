"""Print the self-contained source that `sso run` would compile. This needs no GPU or compiler."""

import argparse

import numpy as np

from sso.checks import one_of
from sso.cli.algorithm_flags import chosen_algorithm, chosen_swarms
from sso.cli.flags import add_job_flags, chosen_problem
from sso.cli.output import print_json
from sso.continuous.engines.choose import check_wishes
from sso.continuous.job import make_job
from sso.continuous.mapping import as_mapping
from sso.continuous.mixed import CardSide
from sso.continuous.objectives import load_objective
from sso.continuous.task import make_task
from sso.errors import SettingError
from sso.runtime.backend import Hardware
from sso.runtime.choose import BACKEND_NAMES
from sso.runtime.render import render

_PAPER_DIM = 50
_SAMPLES = 1000  # of each array in args, if none is given
_NOMINAL_GPU = Hardware(32, 132, 228 * 2**10, True, 50 * 2**20, 12.8, cluster=8)  # an H100
_NOMINAL_CPU = Hardware(warp=1, processors=1)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_flags(parser)
    parser.epilog = f"Here --dim defaults to {_PAPER_DIM}, and --backend auto means cuda."


def execute(arguments: argparse.Namespace) -> int:
    objective, keywords = load_objective(arguments.objective), chosen_problem(arguments)
    sized = len(arguments.bounds or ()) > 1 or arguments.x0 or objective.dim
    if keywords["dim"] is None and not sized:
        keywords["dim"] = _PAPER_DIM
    keywords["bounds"] = keywords["bounds"] or objective.bounds or (-1e6, 1e6)
    if objective.args.needed and not keywords["args"]:
        keywords["args"] = (np.zeros(max(keywords["dim"] or 0, _SAMPLES)),) * objective.args.needed
    problem = make_task(objective, **keywords).problem
    algorithm, swarms = chosen_algorithm(arguments), chosen_swarms(arguments)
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
    if arguments.json:
        plan = job.plan
        print_json({"backend": backend, "engine": plan.engine, "form": plan.form, "source": source})
    else:
        print(source, end="")
    return 0
