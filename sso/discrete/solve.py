"""`solve`: from a problem and settings to a result."""

import math
import numbers
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from sso.checkpoint import DEFAULT_SECONDS
from sso.checks import Seed, check_run_indices, choose_seed, whole_number
from sso.discrete.ants.colonies import place_colonies
from sso.discrete.ants.plan import plan_colonies
from sso.discrete.ants.settings import ACO
from sso.discrete.call import Call, checked_x0
from sso.discrete.checkpoint import Checkpoint
from sso.discrete.defaults import default_budget, settle
from sso.discrete.formats.files import load
from sso.discrete.neighbourhoods import Solution
from sso.discrete.plan import Wishes, check_wishes
from sso.discrete.problems.base import Problem
from sso.discrete.runs import Runs
from sso.discrete.search import place_search, plan_search
from sso.discrete.settings import FIRST_POP, MOST_SEARCHES, Solver, members_in
from sso.discrete.solvers import as_search
from sso.driver import HeldInterrupt, Pace, drive
from sso.errors import LaunchRefusedError, SizeError
from sso.result import Result
from sso.runtime.backend import Backend
from sso.runtime.choose import choose_backend
from sso.stopping import MOST_GENERATIONS, Callback, Stopping, check_budget, check_stopping


def solve(
    problem: Problem | str | os.PathLike[str],
    algorithm: str | Solver | None = None,
    *,
    x0: ArrayLike | None = None,
    runs: int = 1,
    first_run: int = 0,
    seed: Seed = None,
    generations: int | None = None,
    target: float | None = None,
    patience: int | None = None,
    max_evals: float | None = None,
    max_time: float | None = None,
    callback: Callback | None = None,
    callback_every: int = 1,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_every: float = DEFAULT_SECONDS,
    backend: str | Backend = "auto",
    form: str | None = None,
    block_size: int | None = None,
    memory: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Looks for a problem's best solution by local search or with ants, in one or many runs.

    Args:
        problem: A problem such as `QAP(a, b)`, or whatever `load` takes.
        algorithm: "hill-climb", "tabu", "ils", "memetic", "aco", or a settings object such as
            `Tabu(tenure=(3, 10))`. The default is the best that we know for the problem.
        x0: A solution, or rows of solutions, from which each run's first searches start.
        runs: How many independent runs to make. Each has many searches or ants.
        first_run: The index of the first run. A run is the same in any batch.
        seed: From 0 to 2**64 - 1, or a NumPy generator to draw one. The result records it.
        generations: In each, every search makes up to `steps` moves, or every ant one solution.
            With none of this, `max_evals` and `max_time`, the budget is a CPU's few seconds.
        target: A run ends when it has a cost this low, or a profit this high.
        patience: A run ends after so many generations with nothing better.
        max_evals: The most moves and starts, or ants, that a run may evaluate.
        max_time: Seconds for the whole call, after any compile.
        callback: Gets the result so far, and ends the call by returning True.
        callback_every: Generations between two callbacks.
        checkpoint: A file in which the state is saved, and from which it is resumed.
        checkpoint_every: Seconds between two saves.
        backend: "auto", "cuda", "cpu", or a back end object.
        form: Forces a "warp" or a "block" for each search, or the whole "card" for each in turn.
        block_size: Threads in a GPU block.
        memory: Where a GPU reads the instance: "read-only" (the default), "global" or "shared".
        threads: The most that the cpu back end may use.
        progress: Whether a long run draws a bar on a terminal. A notebook gets one by default.

    Nothing from `checkpoint` on changes the solutions found. Ctrl-C ends the call early with the
    best so far, and sets `interrupted` in the result.
    """
    problem = problem if isinstance(problem, Problem) else load(problem)
    asked = None if algorithm is None else as_search(algorithm)
    wishes = check_wishes(form, block_size, memory)
    runs, first_run = whole_number("runs", runs, 1), whole_number("first_run", first_run, 0)
    check_run_indices(runs, first_run)
    saved = None if checkpoint is None else Checkpoint(checkpoint, checkpoint_every)
    settled = (saved and saved.stored_algorithm(asked)) or settle(problem, asked)
    limits = (generations, target, patience, max_evals, max_time, callback, callback_every)
    starts, stopping = check_search(problem, settled, x0, runs, *limits)

    seed = choose_seed(seed, saved.seed if saved else None)
    device = choose_backend(backend, threads)
    call = Call(problem, settled, starts, runs, first_run, seed, stopping, device)
    if saved:
        saved.claim(call)
    try:
        return _run(call, wishes, saved, progress)
    except LaunchRefusedError:
        if wishes.form is not None or isinstance(settled, ACO):
            raise
    # A card that is shared may not run all blocks at once. No launch of this form needs that.
    return _run(call, wishes._replace(form="block"), saved, progress)


def check_search(
    problem: Problem,
    settled: Solver,
    x0: ArrayLike | None,
    runs: int,
    generations: int | None,
    target: float | None,
    patience: int | None,
    max_evals: float | None,
    max_time: float | None,
    callback: Callback | None,
    callback_every: int,
) -> tuple[Solution | None, Stopping]:
    """Where the runs start, and when they end."""
    starts = checked_x0(problem, x0, settled.pop or MOST_SEARCHES)
    rows = 0 if starts is None else len(starts)
    pop = settled.pop or rows or 1  # a colony with no ants has only its starts
    if runs * pop > MOST_SEARCHES:
        raise SizeError(f"runs x pop must be at most {MOST_SEARCHES:,}, not {runs * pop:,}")
    first_pop = members_in(0, pop, settled.doubling or 0, max(FIRST_POP, rows))

    usual_budget = default_budget(problem, settled, first_pop)
    if generations is None and max_evals is None and max_time in (None, math.inf):
        generations, max_evals = usual_budget
    elif generations is None:
        generations = MOST_GENERATIONS
    stopping = check_stopping(
        first_pop, generations, target, patience, None, max_time, callback, callback_every
    )
    if isinstance(target, numbers.Integral):
        stopping = stopping._replace(target=int(target))  # a float would lose digits of a cost
    if max_evals is not None:
        stopping = stopping._replace(max_evals=check_budget(max_evals, first_pop))
    return starts, stopping


def _run(
    call: Call[Any], wishes: Wishes, saved: Checkpoint | None, progress: bool | None
) -> Result:
    before_compile = time.perf_counter()
    call.problem.cost(call.problem.space.first())  # it may need a compile of its own
    place: Callable[[HeldInterrupt], AbstractContextManager[Runs]]
    with call.backend.active():
        if isinstance(call.algorithm, ACO):
            plan = plan_colonies(call, wishes, saved.state if saved else {})
            place = partial(place_colonies, call, plan)
        else:
            place = partial(place_search, call, plan_search(call, wishes))
        with HeldInterrupt(to_save=saved is not None) as interrupt, place(interrupt) as runs:
            if saved:
                saved.restore(runs)
            result = runs.result(drive(runs, Pace(), interrupt, saved, progress))
    result.compile_seconds = runs.started - before_compile
    return result
