"""The host's side of the naive model: kernels/swarm/engines/hosted.cpp, around a card's scores."""

from collections.abc import Iterator

from sso.continuous.engines.plan import (
    Launch,
    Plan,
    chunks_in_row,
    power_of_two_from,
    threads_worth_waking,
)
from sso.continuous.layout import Array, Shape
from sso.runtime.backend import Hardware

PHASES = ("propose", "evaluate_particles", "accept_scores")


class Naive(Plan):
    engine = "naive"
    form = "naive"
    source = "swarm/engines/hosted.cpp"
    last_resort = True

    def __init__(self, shape: Shape, hardware: Hardware) -> None:
        self.lanes = self.max_block = 1
        self.chunks = power_of_two_from(chunks_in_row(shape, 1))
        self.arrays = (Array("score", (shape.runs, shape.pop, *shape.score), shape.dtype),)
        moving = shape._replace(work_per_variable=1, samples=0)
        self._grid = shape.runs, threads_worth_waking(moving, shape.runs * shape.pop, hardware)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        for generation in range(first, last + 1):
            for kernel in PHASES:
                yield Launch(kernel, *self._grid, generation, generation)
