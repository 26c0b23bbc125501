"""Runs a job from its first population, or from a checkpoint, until a rule stops it."""

from contextlib import nullcontext
from typing import NamedTuple

from sso.continuous.checkpoint import Checkpoint
from sso.continuous.hosted import HostedSearch
from sso.continuous.job import Job
from sso.continuous.mixed import CardSide
from sso.continuous.naive import Evaluator
from sso.continuous.search import Search
from sso.continuous.swarm import place_swarm
from sso.continuous.task import Task
from sso.driver import HeldInterrupt, Pace, drive
from sso.result import Result
from sso.runtime.backend import Backend, Module
from sso.stopping import Stopping


class Built(NamedTuple):
    job: Job
    module: Module
    pace: Pace
    helper: Evaluator | CardSide | None = None


class Call(NamedTuple):
    task: Task
    seed: int
    stopping: Stopping
    backend: Backend
    checkpoint: Checkpoint | None
    progress: bool | None


def run_job(built: Built, call: Call, unchecked: bool) -> Result:
    """If the kernels' files are `unchecked`, this checks them while the first launch runs."""
    task, seed, stopping, backend, checkpoint, _ = call
    with (
        HeldInterrupt(to_save=checkpoint is not None) as interrupt,
        task.function.ready() if task.function else nullcontext(),
        place_swarm(built.job, seed, backend, built.module) as main,
        built.helper.joined_to(main, seed, task.inputs)
        if built.helper
        else nullcontext(main) as swarm,
    ):
        if task.problem.hosted:
            search: Search = HostedSearch(swarm, task, seed, stopping, interrupt)
        else:
            search = Search(swarm, task, seed, stopping)
            search.unchecked = unchecked
        if checkpoint:
            checkpoint.restore(search)
        rule = drive(search, built.pace, interrupt, checkpoint, call.progress)
        if isinstance(search, HostedSearch):
            search.keep_what_was_cut_short()
        if search.done < 0:
            raise KeyboardInterrupt  # before any point had a value
        return search.result(rule)
