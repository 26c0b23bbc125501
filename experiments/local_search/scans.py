"""The launches of kernels/experiments/search_variants.cu. Each returns the best move's index."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sso
from experiments.timing import warm_seconds
from sso.discrete.build import Memory, Variant, build, lend_memory
from sso.discrete.layout import Array, raw_bytes
from sso.discrete.neighbourhoods import Neighbourhood, Solution

_VARIANT = Variant(engine="experiments/search_variants.cu")
_BLOCK = 256
_RESULTS_AT = 16  # bytes into `answers`


class Scans:
    def __init__(self, memory: Memory, neighbourhood: Neighbourhood, x: Solution) -> None:
        self._memory, self._flips, self._x = memory, neighbourhood.flips, x.astype(np.int8)
        self.moves = memory.built.moves
        memory.write("x0", x)
        self._launch("take_solution", 1)

    def host_makes_neighbours(self) -> int:
        rows = np.tile(self._x, (self.moves, 1))
        rows[np.arange(self.moves)[:, None], self._flipped] ^= 1
        self._memory.backend.upload(self._memory.job.kept_x, rows)
        self._launch("list_changes_of_rows", self._blocks(1))
        return self._pick_on_host()

    def host_picks(self) -> int:
        self._launch("list_changes", self._blocks(1))
        return self._pick_on_host()

    def device_picks(self, moves_for_a_thread: int = 1) -> int:
        blocks = self._memory.job.seats = self._blocks(moves_for_a_thread)
        self._launch("pick_in_blocks", blocks)
        self._launch("pick_among_blocks", 1, threads=1024)
        return int(self._memory.read("found")[1])

    @cached_property
    def _flipped(self) -> NDArray[Any]:
        """In the device's order. It is made once, and outside any timing."""
        bits = np.array(list(itertools.combinations(range(len(self._x)), self._flips)))
        return bits[np.lexsort(bits.T)]

    def _pick_on_host(self) -> int:
        changes = np.empty(self.moves, self._memory.built.instance.change)
        self._memory.backend.download(self._memory.job.answers + _RESULTS_AT, changes)
        return int(changes.argmin())

    def _blocks(self, moves_for_a_thread: int) -> int:
        return math.ceil(self.moves / _BLOCK / moves_for_a_thread)

    def _launch(self, kernel: str, blocks: int, threads: int = _BLOCK) -> None:
        hardware = self._memory.backend.hardware
        threads = threads if hardware.warp > 1 else hardware.processors
        self._memory.built.module.launch(kernel, blocks, threads, self._memory.job)


@contextmanager
def scans_of(
    problem: sso.Problem, name: str, backend: sso.Backend, lists_all: bool
) -> Iterator[Scans]:
    """Of a random solution. Only if it `lists_all` is there memory for the host's variants."""
    neighbourhood, space = problem.neighbourhood(name), problem.space
    with backend.active():
        instance = problem.instance(on_gpu=backend.hardware.warp > 1)
        built = build(backend, instance, neighbourhood, _VARIANT, tabu=False)
        listed = built.moves * lists_all
        arrays = {
            "x0": Array((space.n,), space.dtype),
            "found": Array((2,), np.dtype(np.int64)),
            "kept_x": raw_bytes(listed * space.n),
            "answers": raw_bytes(_RESULTS_AT + max(8 * listed, 16 * (built.moves // _BLOCK + 1))),
            "rooms": raw_bytes(built.room_bytes),
        }
        with lend_memory(backend, built, arrays) as memory:
            yield Scans(memory, neighbourhood, space.random(np.random.default_rng(0)))


def microseconds_of(variants: Sequence[Callable[[], int]]) -> list[float]:
    if len(picked := {variant() for variant in variants}) > 1:
        raise AssertionError(f"the variants picked different moves: {picked}")
    return [1e6 * warm_seconds(lambda _, scan=variant: scan()) for variant in variants]  # type: ignore[misc]
