"""Local searches in progress: their arrays on the device, and how they advance."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.checkpoint import Arrays
from sso.discrete.algorithms import LocalSearch
from sso.discrete.build import Memory, lend_memory
from sso.discrete.call import Call
from sso.discrete.launches import Launches
from sso.discrete.layout import Array, kept_dtype, raw_bytes, walk_dtype
from sso.discrete.outcome import Findings, result_of
from sso.discrete.plan import Plan, Wishes, make_plan
from sso.discrete.runs import Runs, arrays_of_runs, at_most
from sso.discrete.settings import FIRST_POP
from sso.driver import HeldInterrupt
from sso.result import Result

_NO_BUDGET = 2**63 - 1
_OF_SEARCHES = ("kept_x", "kept", "kept_tabu")


class Search(Runs):
    def __init__(
        self,
        call: Call[LocalSearch],
        plan: Plan,
        memory: Memory,
        interrupt: HeldInterrupt,
        started: float,
    ) -> None:
        super().__init__(call, memory, started)
        self.call, self.plan = call, plan
        self.launches = Launches(plan, memory, self.deadline, lambda: interrupt.heard)

    def advance(self, last: int) -> None:
        while self.done < last and self.launches.do_generation(self.done + 1):
            self.done += 1
        self.launches.wait()

    def report(self) -> NDArray[Any]:
        return self.launches.report()

    def result(self, rule: str) -> Result:
        memory, report = self.memory, self.report()
        found = Findings(report, memory.read("best")[1], report["best"], memory.read("history"))
        # The device counts evaluations, so the host can only have run out of generations.
        rule = "generations" if rule == "max_evals" else rule
        ran = {"engine": "search", "form": self.plan.form, "memory_bytes": memory.size}
        return result_of(self.call, found, rule, self.started, ran)

    def _own_state(self, generations: list[int]) -> Arrays:
        searches, state = [self.launches.searches_in(each) for each in generations], {}
        for name in _OF_SEARCHES:
            both = self.memory.read(name)
            kept = state[name] = np.zeros_like(both[0, :, : max(searches)])
            for run, (generation, count) in enumerate(zip(generations, searches, strict=True)):
                kept[run, :count] = both[generation % 2, run, :count]
        return state

    def _restore_own(self, state: Arrays) -> None:
        for name in _OF_SEARCHES:
            both = np.zeros(*self.memory.arrays[name])
            both[:, :, : state[name].shape[1]] = state[name]
            self.memory.write(name, both)


def plan_search(call: Call[LocalSearch], wishes: Wishes) -> Plan:
    """It compiles. Call it while the back end is active."""
    problem, backend, walking = call.problem, call.backend, call.algorithm.walking()
    neighbourhood = problem.neighbourhood(call.algorithm.neighbourhood)
    work = problem.space.moves(neighbourhood) * problem.work_of_a_move
    instance = problem.instance(on_gpu=backend.hardware.warp > 1)
    seats = call.runs * walking.pop
    return make_plan(backend, instance, neighbourhood, walking.tabu, work, seats, wishes)


@contextmanager
def place_search(call: Call[LocalSearch], plan: Plan, interrupt: HeldInterrupt) -> Iterator[Search]:
    started, x0 = time.perf_counter(), call.first_solutions()
    with lend_memory(call.backend, plan.built, _arrays(call, plan, len(x0))) as memory:
        cost, stopping, job = plan.built.instance.cost, call.stopping, memory.job
        for name, value in call.algorithm.walking()._asdict().items():
            setattr(job, name, value)
        job.first_pop, job.x0_rows = max(FIRST_POP, len(x0)), len(x0)
        job.max_evals = min(stopping.max_evals or _NO_BUDGET, _NO_BUDGET)
        job.target, job.floor = (
            at_most(each, cost) for each in (stopping.target, call.problem.floor)
        )
        memory.write("x0", x0)
        memory.clear("walks")
        yield Search(call, plan, memory, interrupt, started)


def _arrays(call: Call[LocalSearch], plan: Plan, x0_rows: int) -> dict[str, Array]:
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
        **arrays_of_runs(call, built.instance),
        "rooms": raw_bytes(plan.rooms * built.room_bytes),
        "mailboxes": raw_bytes(plan.mailbox_bytes),
    }
