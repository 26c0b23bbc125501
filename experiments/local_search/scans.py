"""The launches of experiments/kernels/search_variants.cu. Each returns the best move's index."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sso
from experiments import EXPERIMENT_KERNELS
from experiments.timing import warm_seconds
from sso.discrete.local_search.program import (
    Variant,
    compile_search,
    search_schema,
    sizes_of_one_search,
)
from sso.discrete.neighbourhoods import Neighbourhood
from sso.discrete.program import Instance, place_instance
from sso.runtime.backend import Module
from sso.runtime.state import Array, DeviceState, Schema

_VARIANT = Variant(engine=str(EXPERIMENT_KERNELS / "search_variants.cu"))
_BLOCK = 256
_RESULTS_AT = 16  # bytes into `answers`


class Scans:
    def __init__(
        self, module: Module, state: DeviceState, instance: Instance, neighbourhood: Neighbourhood
    ) -> None:
        x = instance.space.random(np.random.default_rng(0))
        self._module, self._state, self._change = module, state, instance.change
        self._flips, self._x = neighbourhood.flips, x.astype(np.int8)
        self.moves = instance.space.moves(neighbourhood)
        state.write("x0", x)
        self._launch("take_solution", 1)

    def host_makes_neighbours(self) -> int:
        rows = np.tile(self._x, (self.moves, 1))
        rows[np.arange(self.moves)[:, None], self._flipped] ^= 1
        self._state.backend.upload(self._state.arguments.incumbent_x, rows)
        self._launch("list_changes_of_rows", self._blocks(1))
        return self._pick_on_host()

    def host_picks(self) -> int:
        self._launch("list_changes", self._blocks(1))
        return self._pick_on_host()

    def device_picks(self, moves_for_a_thread: int = 1) -> int:
        blocks = self._state.arguments.searches = self._blocks(moves_for_a_thread)
        self._launch("pick_in_blocks", blocks)
        self._launch("pick_among_blocks", 1, threads=1024)
        return int(self._state.read("found").view(np.int64)[1])

    @cached_property
    def _flipped(self) -> NDArray[Any]:
        """In the device's order. It is made once, and outside any timing."""
        bits = np.array(list(itertools.combinations(range(len(self._x)), self._flips)))
        return bits[np.lexsort(bits.T)]

    def _pick_on_host(self) -> int:
        changes = np.empty(self.moves, self._change)
        self._state.backend.download(self._state.arguments.answers + _RESULTS_AT, changes)
        return int(changes.argmin())

    def _blocks(self, moves_for_a_thread: int) -> int:
        return math.ceil(self.moves / _BLOCK / moves_for_a_thread)

    def _launch(self, kernel: str, blocks: int, threads: int = _BLOCK) -> None:
        hardware = self._state.backend.hardware
        threads = threads if hardware.warp > 1 else hardware.processors
        self._module.launch(kernel, blocks, threads, self._state.arguments)


@contextmanager
def scans_of(
    problem: sso.Problem, name: str, backend: sso.Backend, lists_all: bool
) -> Iterator[Scans]:
    """Of a random solution. Only if it `lists_all` is there memory for the host's variants."""
    neighbourhood, space = problem.neighbourhood(name), problem.space
    with backend.active():
        instance = problem.instance(on_gpu=backend.hardware.warp > 1)
        program = compile_search(backend, instance, neighbourhood, _VARIANT, tabu=False)
        moves, value_bytes = space.moves(neighbourhood), space.dtype.itemsize
        listed = moves * lists_all
        answer_bytes = _RESULTS_AT + max(8 * listed, 16 * (moves // _BLOCK + 1))
        usual = search_schema(sizes_of_one_search(instance, program, answers=answer_bytes // 8))
        # These two hold bytes of other types here: the host's neighbours, and the picked move.
        lengths = {"incumbent_x": listed * space.n // value_bytes + 1, "found": 16 // value_bytes}
        members = [
            each._replace(shape=(lengths[each.name],))
            if isinstance(each, Array) and each.name in lengths
            else each
            for each in usual.members
        ]
        with place_instance(backend, instance, Schema("Job", members)) as state:
            yield Scans(program.module, state, instance, neighbourhood)


def microseconds_of(variants: Sequence[Callable[[], int]]) -> list[float]:
    if len(picked := {variant() for variant in variants}) > 1:
        raise AssertionError(f"the variants picked different moves: {picked}")
    return [1e6 * warm_seconds(lambda _, scan=variant: scan()) for variant in variants]  # type: ignore[misc]
