"""Launches kernels/swarm/engines/hosted.cu on a GPU, and hosted.cpp on a CPU."""

from abc import abstractmethod
from collections.abc import Iterator

from sso.continuous.engines.plan import (
    Launch,
    Meeting,
    Plan,
    Wishes,
    chunks_in_row,
    power_of_two_from,
    threads_worth_waking,
)
from sso.continuous.engines.staged import Staged
from sso.continuous.layout import Array, Shape
from sso.runtime.backend import Hardware


class Hosted(Plan):
    """Its launches for a generation take the scores of the one before, and then move."""

    engine = "hosted"
    form = "hosted"
    last_resort = True

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        return self.launches_around(first, last, lambda *_: iter(()))

    def launches_around(self, first: int, last: int, meeting: Meeting) -> Iterator[Launch]:
        for generation in range(first, last + 1):
            if generation > 0:
                yield from self._accepting(generation - 1)
                yield from meeting(generation - 1, generation - 1)
            yield from self._proposing(generation)

    @abstractmethod
    def for_each_particle(self, kernel: str) -> Launch:
        """For `show_points` and `evaluate_particles`."""

    @abstractmethod
    def _accepting(self, generation: int) -> Iterator[Launch]: ...

    @abstractmethod
    def _proposing(self, generation: int) -> Iterator[Launch]: ...


class HostedOnGpu(Hosted):
    source = "swarm/engines/hosted.cu"

    def __init__(self, shape: Shape, hardware: Hardware, wishes: Wishes) -> None:
        self._staged = staged = Staged(shape, hardware, wishes)
        self.lanes, self.chunks, self.max_block = staged.lanes, staged.chunks, staged.max_block
        self.arrays, self.companions = turn_arrays(shape), staged.companions

    def for_each_particle(self, kernel: str) -> Launch:
        return self._staged.phase(kernel, 0)

    def _accepting(self, generation: int) -> Iterator[Launch]:
        return self._staged.launches_of(("update_pbest", "update_gbest"), generation)

    def _proposing(self, generation: int) -> Iterator[Launch]:
        tables = self._staged.table_phases if generation else ()
        return self._staged.launches_of((*tables, "propose"), generation)


class HostedOnCpu(Hosted):
    source = "swarm/engines/hosted.cpp"

    def __init__(self, shape: Shape, hardware: Hardware) -> None:
        self.lanes = self.max_block = 1
        self.chunks = power_of_two_from(chunks_in_row(shape, 1))
        self.arrays = turn_arrays(shape)
        threads = threads_worth_waking(shape, shape.runs * shape.pop, hardware)
        self._grid = shape.runs, min(threads, shape.runs)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        for generation in range(first, last + 1):
            yield Launch("take_turn", *self._grid, generation, generation)

    def for_each_particle(self, kernel: str) -> Launch:
        return Launch(kernel, *self._grid, 0, 0)

    def _accepting(self, generation: int) -> Iterator[Launch]:
        yield Launch("accept_scores", *self._grid, generation, generation)

    def _proposing(self, generation: int) -> Iterator[Launch]:
        yield Launch("propose", *self._grid, generation, generation)


def turn_arrays(shape: Shape) -> tuple[Array, Array]:
    particles = shape.runs * shape.pop
    return (
        Array("points", (particles, shape.dim), shape.dtype),
        Array("score", (particles, *shape.score), shape.dtype),
    )
