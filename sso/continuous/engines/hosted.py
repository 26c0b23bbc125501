"""Launches kernels/swarm/engines/hosted.cu on a GPU, and hosted.cpp on a CPU."""

from abc import abstractmethod
from collections.abc import Iterator

from sso.continuous.engines.plan import (
    Launch,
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

    @abstractmethod
    def for_each_particle(self, kernel: str) -> Launch:
        """For `show_points` and `evaluate_particles`."""


class HostedOnGpu(Hosted):
    source = "swarm/engines/hosted.cu"

    def __init__(self, shape: Shape, hardware: Hardware, wishes: Wishes) -> None:
        self._staged = staged = Staged(shape, hardware, wishes)
        self.lanes, self.chunks, self.max_block = staged.lanes, staged.chunks, staged.max_block
        self.arrays = _arrays(shape)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        for generation in range(first, last + 1):
            if generation > 0:
                yield self._staged.phase("update_pbest", generation - 1)
                yield self._staged.phase("update_gbest", generation - 1)
            yield self._staged.phase("step_particles", generation)._replace(kernel="propose")

    def for_each_particle(self, kernel: str) -> Launch:
        return self._staged.phase("evaluate_particles", 0)._replace(kernel=kernel)


class HostedOnCpu(Hosted):
    source = "swarm/engines/hosted.cpp"

    def __init__(self, shape: Shape, hardware: Hardware) -> None:
        self.lanes = self.max_block = 1
        self.chunks = power_of_two_from(chunks_in_row(shape, 1))
        self.arrays = _arrays(shape)
        threads = threads_worth_waking(shape, shape.runs * shape.pop, hardware)
        self._grid = shape.runs, min(threads, shape.runs)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        for generation in range(first, last + 1):
            yield Launch("take_turn", *self._grid, generation, generation)

    def for_each_particle(self, kernel: str) -> Launch:
        return Launch(kernel, *self._grid, 0, 0)


def _arrays(shape: Shape) -> tuple[Array, Array]:
    particles = shape.runs * shape.pop
    return (
        Array("points", (particles, shape.dim), shape.dtype),
        Array("score", (particles, *shape.score), shape.dtype),
    )
