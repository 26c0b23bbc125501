"""Launches kernels/swarm/mapped/ on the host, and says which steps a card takes instead."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sso.continuous.engines.hosted import Hosted, turn_arrays
from sso.continuous.engines.plan import Launch, Plan, Wishes, chunks_in_row, power_of_two_from
from sso.continuous.engines.staged import Staged
from sso.continuous.layout import Array, Shape
from sso.continuous.mapping import CORES, THREAD, Mapping
from sso.runtime.backend import Hardware


class Step(NamedTuple):
    """A kernel of the host, and the pieces of the swarm that it uses. See whereabouts.py."""

    reads: tuple[str, ...]
    writes: tuple[str, ...]


_MOVED = ("x", "extra")
_LAST = ("last pbest", "last pbest_score")
_NEXT = ("next pbest", "next pbest_score", "bests", "history")
STEPS = {
    "start_particles": Step((), _MOVED),
    "select_parents": Step(("bests", "last pbest_score"), ("parents",)),
    "cross_over": Step(("bests", "parents", "last pbest"), ("x",)),
    "mutate": Step(("bests", "x"), ("x",)),
    "step_particles": Step(("bests", *_MOVED, *_LAST), _MOVED),
    "update_velocity": Step(("bests", *_MOVED, *_LAST), ("extra",)),
    "update_position": Step(("bests", *_MOVED), _MOVED),
    "show_points": Step(("x",), ()),
    "evaluate_particles": Step(("bests", "x"), ("score",)),
    "accept_scores": Step(("x", "score", *_LAST, *_NEXT), _NEXT),
}

_SCORING = ("evaluate_particles", "accept_scores")
_STEPS_OF = {
    "crossover": ("cross_over",),
    "mutation": ("mutate",),
    "selection": (*_SCORING, "select_parents"),
    "velocity": ("update_velocity",),
    "position": ("update_position", *_SCORING),
    "step": ("step_particles",),
    "update": _SCORING,
}
# By an algorithm's first operation: the host's file, and the steps that make a generation's points.
_MOVES = {
    "crossover": ("operators.cpp", ("select_parents", "cross_over", "mutate")),
    "velocity": ("flight.cpp", ("update_velocity", "update_position")),
    "step": ("step.cpp", ("step_particles",)),
}


class Mapped(Plan):
    """The last operation scores the points, and so it makes the first population too."""

    engine = "mapped"
    last_resort = True

    def __init__(self, shape: Shape, hardware: Hardware, mapping: Mapping) -> None:
        self.mapping, self.form = mapping, str(mapping)
        file, self._moves = _MOVES[mapping.operations[0]]
        self.source = f"swarm/mapped/{file}"
        self.lanes = self.max_block = 1
        self.chunks = power_of_two_from(chunks_in_row(shape, 1))
        points, score = turn_arrays(shape)
        self.arrays = (score, points) if shape.hosted else (score,)
        if "select_parents" in self._moves:
            self.arrays += (Array("parents", (shape.runs, shape.pop, 2), np.dtype(np.int32)),)

        self.place_of = {"start_particles": mapping.places[-1], "show_points": THREAD}
        for operation, place in mapping.as_dict().items():
            self.place_of |= dict.fromkeys(_STEPS_OF[operation], place)
        self._left_to_python = "evaluate_particles" if shape.hosted else None
        threads = hardware.processors
        self._on_all_cores = (shape.runs if shape.runs >= threads else 1), threads

    def steps(self, generation: int) -> tuple[str, ...]:
        return (*self._moving(generation), *_SCORING)

    def steps_of(self, operation: str) -> tuple[str, ...]:
        return tuple(step for step in _STEPS_OF[operation] if step != self._left_to_python)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        if first == 0:
            yield from self.launches_of(self.steps(0), 0, 0)
        yield from self.launches_of(self.steps(1), max(first, 1), last)

    def launches_of(self, steps: Iterable[str], first: int, last: int) -> Iterator[Launch]:
        grids = [
            (step, *(self._on_all_cores if self.place_of[step] == CORES else (1, 1)))
            for step in steps
        ]
        for generation in range(first, last + 1):
            for step, blocks, threads in grids:
                yield Launch(step, blocks, threads, generation, generation)

    def _moving(self, generation: int) -> tuple[str, ...]:
        return self._moves if generation else ("start_particles",)


class MappedTurns(Hosted, Mapped):
    """Python scores the points on the host, wherever the rest of the last operation runs."""

    engine = Mapped.engine

    def for_each_particle(self, kernel: str) -> Launch:
        return next(self.launches_of([kernel], 0, 0))

    def _accepting(self, generation: int) -> Iterator[Launch]:
        return self.launches_of(["accept_scores"], generation, generation)

    def _proposing(self, generation: int) -> Iterator[Launch]:
        return self.launches_of(self._moving(generation), generation, generation)


class OnTheCard(Staged):
    """The staged engine, for the steps that a mapping gives to the GPU."""

    def __init__(self, shape: Shape, hardware: Hardware, wishes: Wishes) -> None:
        super().__init__(shape, hardware, wishes)
        if wishes.mapping and "velocity" in wishes.mapping.operations:
            self.source = "swarm/mapped/flight.cu"
        self.kernels_of = {step: (step,) for step in STEPS} | {
            "select_parents": (*self.table_phases, "select_parents"),
            "step_particles": (*self.table_phases, "step_particles"),
            "accept_scores": ("update_pbest", "update_gbest"),
        }
