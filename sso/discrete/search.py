"""A call's runs in progress: their arrays on the device, and how they advance."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sso import history
from sso.discrete.algorithms import FIRST_POP
from sso.discrete.build import Memory, lend_memory
from sso.discrete.call import Call
from sso.discrete.instance import worst
from sso.discrete.launches import Launches
from sso.discrete.layout import Array, kept_dtype, raw_bytes, standing_dtype, walk_dtype
from sso.discrete.outcome import result_of
from sso.discrete.plan import Plan
from sso.pacing import HeldInterrupt
from sso.result import Result

_NO_BUDGET = 2**63 - 1


class Standing(NamedTuple):
    generations: NDArray[np.int64]
    stopped: NDArray[np.bool_]


class Search:
    most_steps = 256  # launches go on until the host sees that all runs have stopped
    runs_end_apart = True

    def __init__(
        self, call: Call, plan: Plan, memory: Memory, interrupt: HeldInterrupt, started: float
    ) -> None:
        self.call, self.plan, self.memory = call, plan, memory
        self.stopping, self.started = call.stopping, started
        self.done = -1
        deadline = started + (call.stopping.max_time or math.inf)
        self.launches = Launches(plan, memory, deadline, lambda: interrupt.heard)

    def advance(self, last: int) -> None:
        while self.done < last and self.launches.do_generation(self.done + 1):
            self.done += 1
        self.launches.wait()

    def standing(self) -> Standing:
        report = self.launches.report()
        return Standing(report["generation"].astype(np.int64), report["ending"] != 0)

    def best_value(self) -> float:
        return float(self.launches.report()["best"].min())

    def result(self, rule: str) -> Result:
        """As of now, if `rule` ends the runs that have not ended themselves."""
        return result_of(
            self.call, self.plan, self.memory, self.launches.report(), rule, self.started
        )


@contextmanager
def place_search(
    call: Call, plan: Plan, interrupt: HeldInterrupt, started: float
) -> Iterator[Search]:
    x0 = call.first_solutions()
    with lend_memory(call.backend, plan.built, _arrays(call, plan, len(x0))) as memory:
        cost, stopping, job = plan.built.instance.cost, call.stopping, memory.job
        for name, value in call.algorithm.walking()._asdict().items():
            setattr(job, name, value)
        job.seed, job.runs, job.first_run = call.seed, call.runs, call.first_run
        job.first_pop, job.x0_rows = max(FIRST_POP, len(x0)), len(x0)
        job.history_slots = memory.arrays["history"].shape[1]
        job.patience = stopping.patience or 0
        job.max_evals = min(stopping.max_evals or _NO_BUDGET, _NO_BUDGET)
        job.target, job.floor = (
            _at_most(each, cost) for each in (stopping.target, call.problem.floor)
        )
        memory.write("x0", x0)
        memory.clear("walks")
        memory.write("standings", np.array((worst(cost), 0, -1, 0, 0, 0), standing_dtype(cost)))
        yield Search(call, plan, memory, interrupt, started)


def _arrays(call: Call, plan: Plan, x0_rows: int) -> dict[str, Array]:
    built, walking = plan.built, call.algorithm.walking()
    n, value, cost = built.instance.space.n, built.instance.space.dtype, built.instance.cost
    runs, pop = call.runs, walking.pop
    stamps = built.tabu_slots if walking.keeps_stamps else 0
    return {
        "x0": Array((x0_rows, n), value),
        "kept_x": Array((2, runs, pop, n), value),
        "kept": Array((2, runs, pop), kept_dtype(cost)),
        "kept_tabu": Array((2, runs, pop, stamps), np.dtype(np.int32)),
        "found": Array((runs, pop, n), value),
        "walks": Array((runs, pop), walk_dtype(cost)),
        "best": Array((2, runs, n), value),
        "standings": Array((2, runs), standing_dtype(cost)),
        "history": Array((runs, history.slots_for(call.stopping.generations)), cost),
        "rooms": raw_bytes(plan.rooms * built.room_bytes),
        "mailboxes": raw_bytes(plan.mailbox_bytes),
    }


def _at_most(limit: float | None, cost: np.dtype[Any]) -> float:
    """As a cost. With no limit, one that nothing reaches."""
    if limit is None:
        return -worst(cost)
    return limit if cost.kind == "f" else math.floor(min(max(limit, -worst(cost)), worst(cost)))
