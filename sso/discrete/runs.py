"""What the runs of every algorithm of `solve` keep on the device: standings, bests and history."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sso.checkpoint import Arrays
from sso.discrete.build import Memory
from sso.discrete.call import Call
from sso.discrete.instance import Instance, worst
from sso.discrete.layout import Array, standing_dtype
from sso.discrete.settings import Solver
from sso.result import Result, history_slots


class Standing(NamedTuple):
    generations: NDArray[np.int64]
    stopped: NDArray[np.bool_]


class Runs(ABC):
    """A call in progress, as `drive` and a checkpoint need it."""

    most_steps = 256  # launches go on until the host sees that all runs have stopped
    runs_end_apart = True

    def __init__(self, call: Call[Solver], memory: Memory, started: float) -> None:
        self.memory, self.stopping, self.started = memory, call.stopping, started
        self.deadline = started + (call.stopping.max_time or math.inf)
        self.done = -1
        job, cost = memory.job, memory.built.instance.cost
        job.seed, job.runs, job.first_run = call.seed, call.runs, call.first_run
        job.history_slots = memory.arrays["history"].shape[1]
        job.patience = call.stopping.patience or 0
        memory.write("standings", np.array((worst(cost), 0, -1, 0, 0, 0), standing_dtype(cost)))

    @abstractmethod
    def advance(self, last: int) -> None: ...

    @abstractmethod
    def report(self) -> NDArray[Any]:
        """Each run's standing, with what a generation that is not whole has found. It waits."""

    @abstractmethod
    def result(self, rule: str) -> Result:
        """As of now, if `rule` ends the runs that have not ended themselves."""

    @abstractmethod
    def _own_state(self, generations: list[int]) -> Arrays: ...

    @abstractmethod
    def _restore_own(self, state: Arrays) -> None: ...

    def status(self) -> Standing:
        report = self.report()
        return Standing(report["generation"].astype(np.int64), report["ending"] != 0)

    def best_value(self) -> float:
        return float(self.report()["best"].min())

    def state(self) -> Arrays:
        """Empty before the first whole generation. What was never written is zero."""
        standings = self.memory.read("standings")[0]
        generations = standings["generation"].tolist()
        if min(generations) < 0:
            return {}
        slots = self.memory.read("history")[:, : history_slots(max(generations))]
        return {
            "standings": standings,
            "best": self.memory.read("best")[0],
            **self._own_state(generations),
            "history": np.where(np.arange(slots.shape[1]) <= np.c_[generations], slots, 0),
        }

    def restore(self, state: Arrays) -> None:
        memory = self.memory
        memory.write("best", state["best"])
        memory.write("standings", state["standings"])
        slots = np.zeros(*memory.arrays["history"])
        slots[:, : state["history"].shape[1]] = state["history"]
        memory.write("history", slots)
        self._restore_own(state)
        # A run that is ahead waits for the others.
        generations, stopped = self.status()
        self.done = int(generations.max() if stopped.all() else generations[~stopped].min())
        memory.job.generation = self.done


def arrays_of_runs(call: Call[Solver], instance: Instance) -> dict[str, Array]:
    return {
        "best": Array((2, call.runs, instance.space.n), instance.space.dtype),
        "standings": Array((2, call.runs), standing_dtype(instance.cost)),
        "history": Array((call.runs, history_slots(call.stopping.generations)), instance.cost),
    }


def at_most(limit: float | None, cost: np.dtype[Any]) -> float:
    """As a cost. With no limit, one that nothing reaches."""
    if limit is None:
        return -worst(cost)
    return limit if cost.kind == "f" else math.floor(min(max(limit, -worst(cost)), worst(cost)))
