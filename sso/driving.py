"""The host's loop over any search: slices of generations, until a rule stops it."""

import copy
import math
import time
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sso.checkpoint_file import CheckpointFile
from sso.pacing import HeldInterrupt, Pace
from sso.progress import Progress
from sso.result import Result
from sso.stopping import MOST_GENERATIONS, Stopping


class RunsStanding(Protocol):
    @property
    def generations(self) -> NDArray[np.int64]: ...

    @property
    def stopped(self) -> NDArray[np.bool_]: ...


class Advancing(Protocol):
    stopping: Stopping
    started: float
    done: int  # the last whole generation, or -1
    most_steps: int  # generations in the next call of `advance`
    runs_end_apart: bool

    def advance(self, last: int) -> None:
        """Does the generations up to `last`. Ctrl-C or `max_time` may cut that short."""

    def standing(self) -> RunsStanding: ...

    def best_value(self) -> float: ...

    def result(self, rule: str) -> Result: ...


def drive(
    search: Advancing,
    pace: Pace,
    interrupt: HeldInterrupt,
    checkpoint: CheckpointFile[Any] | None,
    wants_progress: bool | None,
) -> str:
    """Returns the rule that ended the call. However it ends, the checkpoint is saved."""
    generations = search.stopping.generations
    progress = Progress(wants_progress, generations if generations < MOST_GENERATIONS else None)
    try:
        return _until_stopped(search, pace, interrupt, checkpoint, progress)
    finally:
        if checkpoint:
            interrupt.deaf = True
            checkpoint.save(search)
            interrupt.deaf = False
        progress.close()


def _until_stopped(
    search: Advancing,
    pace: Pace,
    interrupt: HeldInterrupt,
    checkpoint: CheckpointFile[Any] | None,
    progress: Progress,
) -> str:
    stopping, shared_pace = search.stopping, pace
    out_of_generations = "generations" if stopping.max_evals is None else "max_evals"
    deadline = search.started + (stopping.max_time or math.inf)
    if search.done >= 0 and (search.done == stopping.generations or _all_stopped(search)):
        return out_of_generations
    while True:
        before, started = search.done, time.perf_counter()
        steps = min(pace.steps_within(deadline - started), search.most_steps)
        last = min(before + steps, stopping.generations)
        if stopping.callback:
            every = stopping.callback_every
            last = min(last, (max(before, 0) // every + 1) * every)
        search.advance(last)
        now = time.perf_counter()
        if search.done == before:
            return "interrupt" if interrupt.heard else "max_time"

        finished = search.done == stopping.generations
        if search.runs_end_apart:
            standing = search.standing()
            if standing.stopped.all():
                finished, search.done = True, int(standing.generations.max())
            if standing.stopped.any() and pace is shared_pace:
                pace = copy.copy(pace)  # from now on, slices are quicker than a later call's
        pace.observe(last - before, now - started)

        try:
            if _callback_stops(search) and not finished:
                return "callback"
        except KeyboardInterrupt:
            interrupt.heard = True
        if interrupt.heard:
            return "interrupt"
        if finished:
            return out_of_generations
        if now >= deadline:
            return "max_time"
        progress.show(search.done, now, search.best_value)
        if checkpoint:
            checkpoint.save_if_due(search)


def _all_stopped(search: Advancing) -> bool:
    return search.runs_end_apart and bool(search.standing().stopped.all())


def _callback_stops(search: Advancing) -> bool:
    callback, every = search.stopping.callback, search.stopping.callback_every
    if callback is None or search.done == 0 or search.done % every:
        return False
    return callback(search.result("running"))
