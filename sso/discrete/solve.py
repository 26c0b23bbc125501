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

from sso.checkpoint_file import DEFAULT_SECONDS
from sso.checks import whole_number
from sso.discrete.algorithms import LocalSearch
from sso.discrete.ants.colonies import place_colonies
from sso.discrete.ants.plan import plan_colonies, terrain_for
from sso.discrete.ants.settings import ACO
from sso.discrete.call import Call, checked_x0
from sso.discrete.checkpoint import Checkpoint
from sso.discrete.formats.files import load
from sso.discrete.plan import Wishes, check_wishes
from sso.discrete.problems.base import Problem
from sso.discrete.runs import Runs
from sso.discrete.search import place_search, plan_search
from sso.discrete.settings import FIRST_POP, MOST_SEARCHES, Solver, members_in
from sso.discrete.solvers import as_search
from sso.driving import drive
from sso.errors import LaunchRefusedError, SizeError
from sso.pacing import HeldInterrupt, Pace
from sso.result import Result
from sso.runtime.backend import Backend
from sso.runtime.choose import choose_backend
from sso.seeds import Seed, check_run_indices, choose_seed
from sso.stopping import MOST_GENERATIONS, Callback, check_budget, check_stopping

DEFAULT_GENERATIONS = 100
DEFAULT_WORK = 2 * 10**9  # in light moves
DEFAULT_GENERATIONS_OF_ANTS = 1000

_MOST_MOVES = 2**40  # in a neighbourhood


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
    settled = (saved and saved.stored_algorithm(asked)) or _settle(problem, asked)
    pop = settled.pop or MOST_SEARCHES  # a colony of no ants takes any starts
    if runs * (settled.pop or 1) > MOST_SEARCHES:
        raise SizeError(f"runs x pop must be at most {MOST_SEARCHES:,}, not {runs * pop:,}")
    starts = checked_x0(problem, x0, pop)
    rows = 0 if starts is None else len(starts)
    first_pop = members_in(0, settled.pop or rows or 1, settled.doubling or 0, max(FIRST_POP, rows))

    default_budget = _default_budget(problem, settled, first_pop)
    if generations is None and max_evals is None and max_time in (None, math.inf):
        generations, max_evals = default_budget
    elif generations is None:
        generations = MOST_GENERATIONS
    stopping = check_stopping(
        first_pop, generations, target, patience, None, max_time, callback, callback_every
    )
    if isinstance(target, numbers.Integral):
        stopping = stopping._replace(target=int(target))  # a float would lose digits of a cost
    if max_evals is not None:
        stopping = stopping._replace(max_evals=check_budget(max_evals, first_pop))

    seed = choose_seed(seed, saved.seed if saved else None)
    device = choose_backend(backend, threads)
    call = Call(problem, settled, starts, runs, first_run, seed, stopping, device)
    if saved:
        saved.claim(call)
    try:
        return _run(call, wishes, saved, progress)
    except LaunchRefusedError:
        if wishes.form is not None:
            raise
    # A card that is shared may not run all blocks at once. No launch of this form needs that.
    return _run(call, wishes._replace(form="block"), saved, progress)


def _settle(problem: Problem, asked: Solver | None) -> Solver:
    """With every setting chosen."""
    algorithm = asked or as_search(default_name(problem))
    if isinstance(algorithm, ACO):
        return terrain_for(problem).settled(problem, algorithm)
    assert isinstance(algorithm, LocalSearch)
    neighbourhood = problem.neighbourhood(algorithm.neighbourhood)
    return algorithm.settled(problem.advice(neighbourhood), neighbourhood.name)


def default_name(problem: Problem) -> str:
    return problem.default_algorithm or problem.advice(problem.neighbourhood()).algorithm


def _default_budget(problem: Problem, settled: Solver, first_pop: int) -> tuple[int, int]:
    """Generations and evaluations. It also refuses a neighbourhood that is too large."""
    if isinstance(settled, ACO):
        work = terrain_for(problem).work_of_an_ant(problem, settled)
        return DEFAULT_GENERATIONS_OF_ANTS, max(DEFAULT_WORK // work, first_pop)
    assert isinstance(settled, LocalSearch)
    moves = problem.space.moves(problem.neighbourhood(settled.neighbourhood))
    if moves > _MOST_MOVES:
        raise SizeError(f"a neighbourhood may have {_MOST_MOVES:,} moves, and this has {moves:,}")
    return DEFAULT_GENERATIONS, max(DEFAULT_WORK // problem.work_of_a_move, first_pop * (moves + 2))


def _run(
    call: Call[Any], wishes: Wishes, saved: Checkpoint | None, progress: bool | None
) -> Result:
    before_compile = time.perf_counter()
    call.problem.cost(call.problem.space.first())  # it may need a compile of its own
    place: Callable[[HeldInterrupt], AbstractContextManager[Runs]]
    with call.backend.active():
        if isinstance(call.algorithm, ACO):
            place = partial(
                place_colonies, call, plan_colonies(call, wishes, saved.state if saved else {})
            )
        else:
            place = partial(place_search, call, plan_search(call, wishes))
        with HeldInterrupt(to_save=saved is not None) as interrupt, place(interrupt) as runs:
            if saved:
                saved.restore(runs)
            result = runs.result(drive(runs, Pace(), interrupt, saved, progress))
    result.compile_seconds = runs.started - before_compile
    return result
