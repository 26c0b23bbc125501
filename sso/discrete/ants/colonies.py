"""Colonies in progress: their arrays on the device, and how they advance."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.checkpoint import Arrays
from sso.discrete.ants.layout import RENEW, RESET, ant_dtype, nest_dtype
from sso.discrete.ants.plan import ColonyPlan
from sso.discrete.ants.settings import ACO
from sso.discrete.build import Memory, lend_memory
from sso.discrete.call import Call
from sso.discrete.layout import Array, raw_bytes
from sso.discrete.outcome import Findings, result_of
from sso.discrete.runs import Runs, arrays_of_runs, at_most
from sso.discrete.settings import FIRST_POP, members_in
from sso.driver import HeldInterrupt, Pace
from sso.result import Result

_MOST_ROUNDS_UNSEEN, _TALLIES_IN_A_GENERATION = 256, 6
_KEPT = ("leaders", "trails")


class Colonies(Runs):
    """In a round, every ant that is at work takes a turn, and colonies that are ready lay trails.

    The device knows which those are, so the host launches rounds without looking. It sizes them by
    the turns that were really taken, as if all ants would take theirs.
    """

    def __init__(
        self,
        call: Call[ACO],
        plan: ColonyPlan,
        memory: Memory,
        interrupt: HeldInterrupt,
        started: float,
    ) -> None:
        super().__init__(call, memory, started)
        self.call, self.plan, self._interrupt = call, plan, interrupt
        if (affordable := self._generations_within_budget()) <= self.stopping.generations:
            self.stopping = self.stopping._replace(generations=affordable)
        else:
            self.stopping = self.stopping._replace(max_evals=None)
        self._pace, self._turns = Pace(), 0
        self._rounds_in_a_generation = 1.0
        self._report: NDArray[Any] | None = None

    def advance(self, last: int) -> None:
        first, rounds = self.done, 0
        self.memory.job.generation = last
        while self.done < last:
            started = time.perf_counter()
            likely = math.ceil((last - self.done) * self._rounds_in_a_generation)
            turns = self._pace.steps_within(self.deadline - started)
            # Where a generation has many rounds, a tally after each would cost more than they do.
            so_far = rounds / (self.done - first + 1)
            stride = 1 + int(max(self._rounds_in_a_generation, so_far) / _TALLIES_IN_A_GENERATION)
            most = min(max(likely, rounds // 2), _MOST_ROUNDS_UNSEEN)
            rounds += self._launch(turns, most, stride)
            self._catch_up(started)
            must_stop = time.perf_counter() >= self.deadline or self._interrupt.heard
            # Every run must have a first solution.
            if must_stop and self.report()["evaluations"].all():
                break
        if self.done > first:
            # A little short, so that the estimate can fall as well.
            self._rounds_in_a_generation = max(1, 0.8 * rounds / (self.done - first))

    def _launch(self, turns: int, most_rounds: int, rounds_for_a_tally: int) -> int:
        """Whole rounds, or else a part of one. It returns the rounds that it finished."""
        job, plan, rounds = self.memory.job, self.plan, 0
        foremost = int(self.report()["generation"].max())
        wave, last, seats = plan.wave, job.generation, 0
        while True:
            if seats < job.runs * plan.pop:
                seats = job.runs * self._ants_in(min(foremost + rounds + 1, last))
            job.seats = min(max(turns, wave), seats - job.first_seat)
            plan.launch_turns(self.memory)
            job.first_seat = (job.first_seat + job.seats) % seats
            if job.first_seat:
                return rounds
            rounds, turns = rounds + 1, turns - job.seats
            is_last = rounds == most_rounds or turns < 2 * seats  # the ants may double
            if is_last or rounds % rounds_for_a_tally == 0:
                plan.launch_census("tally_colonies", self.memory)
                plan.launch_laying(self.memory)
            if is_last:
                return rounds

    def _catch_up(self, started: float) -> None:
        self._report = None
        generations, stopped = self.status()
        self.done = int(generations[~stopped].min(initial=self.memory.job.generation))
        turns = int(self.memory.read("nests")[1]["turns"].sum())
        if turns > self._turns:
            self._pace.observe(turns - self._turns, time.perf_counter() - started)
        self._turns = turns

    def report(self) -> NDArray[Any]:
        if self._report is None:
            self.plan.launch_census("report_colonies", self.memory)
            self._report = self.memory.read("standings")[1]
        return self._report

    def best_value(self) -> float:
        return float(self.plan.terrain.as_values(np.sort(self.report()["best"]))[0])

    def result(self, rule: str) -> Result:
        memory, terrain, report = self.memory, self.plan.terrain, self.report()
        solutions = np.array([terrain.decoded(row) for row in memory.read("best")[1]])
        values, slots = (terrain.as_values(a) for a in (report["best"], memory.read("history")))
        ran = {
            "engine": "ants",
            "form": self.plan.form,
            "memory_bytes": memory.size,
            "run_scans": memory.read("nests")[1]["scans"].copy(),
            **terrain.remarks(values),
        }
        found = Findings(report, solutions, values, slots)
        return result_of(self.call, found, rule, self.started, ran)

    def _own_state(self, generations: list[int]) -> Arrays:
        nests = self.memory.read("nests")[0]
        nests["laying"] = nests["turns"] = 0
        state = {name: self.memory.read(name) for name in _KEPT}
        return {"nests": nests, "guide": self.plan.terrain.guide, **state}

    def _restore_own(self, state: Arrays) -> None:
        nests = state["nests"].copy()
        nests["laying"] = RENEW
        self.memory.write("nests", nests)
        for name in _KEPT:
            self.memory.write(name, state[name])
        self.plan.launch_laying(self.memory)

    def _ants_in(self, generation: int) -> int:
        job = self.memory.job
        return members_in(generation, job.pop, job.doubling, job.first_pop)

    def _generations_within_budget(self) -> int:
        """The last whole generation that `max_evals` pays for."""
        left, generation = self.stopping.max_evals, 0
        if left is None:
            return self.stopping.generations + 1
        doubling, pop = self.memory.job.doubling, self.memory.job.pop
        while (ants := self._ants_in(generation)) < pop and left >= ants * doubling:
            left, generation = left - ants * doubling, generation + doubling
        return int(generation + left // ants - 1)


@contextmanager
def place_colonies(
    call: Call[ACO], plan: ColonyPlan, interrupt: HeldInterrupt
) -> Iterator[Colonies]:
    started, terrain, settled = time.perf_counter() - plan.seconds, plan.terrain, call.algorithm
    starts = call.x0 if call.x0 is not None else [] if settled.pop else [terrain.start()]
    squad = min(settled.squad or 1, plan.pop)
    arrays = _arrays(call, plan, len(starts), math.ceil(plan.pop / squad))
    with lend_memory(call.backend, plan.built, arrays) as memory:
        job, cost, target = memory.job, plan.built.instance.cost, call.stopping.target
        for name in ("doubling", "steps", "restart", "evaporation", "loyalty"):
            setattr(job, name, getattr(settled, name) or 0)
        for name in ("candidates", "trail_count", "least_trail", "sequence"):
            setattr(job, name, getattr(terrain, name))
        job.pop, job.first_pop, job.x0_rows = plan.pop, max(FIRST_POP, len(starts)), len(starts)
        job.squad, job.squads, job.stint = squad, arrays["elites"].shape[1], plan.stint
        job.independent, job.atomic = settled.roulette == "independent", settled.deposit == "atomic"
        job.starts_only = settled.pop == 0
        job.target = at_most(None if target is None else terrain.as_cost(target), cost)
        job.floor = at_most(terrain.floor, cost)
        memory.write("x0", np.reshape([terrain.encoded(x) for x in starts], arrays["x0"].shape))
        memory.write("nests", np.array((0, 0, 0, -1, RESET), nest_dtype(cost)))
        for name in ("ants", "votes", "history"):
            memory.clear(name)
        colonies = Colonies(call, plan, memory, interrupt, started)
        plan.launch_laying(memory)
        yield colonies


def _arrays(call: Call[ACO], plan: ColonyPlan, x0_rows: int, squads: int) -> dict[str, Array]:
    instance, runs, pop, trails = plan.built.instance, call.runs, plan.pop, plan.terrain.trail_count
    n, whole = instance.space.n, np.dtype(np.int32)
    return {
        "x0": Array((x0_rows, n), whole),
        "found": Array((runs, pop, n), whole),
        "ants": Array((runs, pop), ant_dtype(instance.cost)),
        "rooms": raw_bytes(runs * pop * plan.built.room_bytes),
        "nests": Array((2, runs), nest_dtype(instance.cost)),
        "leaders": Array((runs, n), whole),
        "elites": Array((runs, squads), whole),
        "trails": Array((runs, trails), np.dtype(np.float32)),
        "votes": Array((runs, trails * (call.algorithm.deposit == "atomic")), whole),
        "ways": raw_bytes(runs * plan.terrain.way_bytes),
        **arrays_of_runs(call, instance),
    }
