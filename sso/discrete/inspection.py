"""Asks a problem's kernel about single solutions and moves."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from sso.discrete.build import Memory, Variant, build, lend_memory
from sso.discrete.instance import Instance
from sso.discrete.layout import Array, raw_bytes
from sso.discrete.neighbourhoods import Neighbourhood, Solution
from sso.runtime.backend import Backend

_VARIANT = Variant(engine="search/inspect.cu")


class Tried(NamedTuple):
    change: Any
    under_tight_bar: Any  # what `may_beat` and `change` make of a bar that the move just beats
    x: Solution


class Inspector:
    """It holds one solution with its notes."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def take(self, x: Solution) -> Any:
        """Returns its cost."""
        self._memory.write("x0", x)
        self._launch("take_solution")
        return self._memory.read("answers").item(0)

    def make_move(self, cost: Any, index: int, word: int) -> Tried:
        """`cost` is the held solution's, and `word` decides a sampled move."""
        self._memory.write("answers", [cost, index, 0, 0])
        self._memory.job.seed = word
        self._launch("try_move")
        change, under_tight_bar = self._memory.read("answers")[2:].tolist()
        return Tried(change, under_tight_bar, self._memory.read("found"))

    def _launch(self, kernel: str) -> None:
        warp = self._memory.backend.hardware.warp
        self._memory.built.module.launch(
            kernel, 1, warp if warp == 1 else 2 * warp, self._memory.job
        )


@contextmanager
def inspecting(
    backend: Backend, instance: Instance, neighbourhood: Neighbourhood
) -> Iterator[Inspector]:
    with backend.active():
        built = build(backend, instance, neighbourhood, _VARIANT, tabu=False)
        solution = Array((instance.space.n,), instance.space.dtype)
        arrays = {
            "x0": solution,
            "found": solution,
            "answers": Array((4,), np.dtype(instance.cost)),
            "rooms": raw_bytes(built.room_bytes),
        }
        with lend_memory(backend, built, arrays) as memory:
            yield Inspector(memory)
