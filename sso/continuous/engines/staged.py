"""Launches kernels/swarm/engines/staged.cu, on a GPU or a CPU."""

from collections.abc import Iterator

import numpy as np

from sso.continuous.engines.plan import (
    LARGEST_BLOCK,
    Launch,
    Plan,
    Wishes,
    ceil_div,
    chunks_in_row,
    power_of_two_from,
    threads_worth_waking,
)
from sso.continuous.layout import Array, Shape
from sso.runtime.backend import Hardware

DEFAULT_BLOCK = 256

_SCORING = ("evaluate_particles", "update_pbest", "update_gbest")
START_PHASES = ("seed_states", "start_particles", *_SCORING)
STEP_PHASES = ("step_particles", *_SCORING)


class Staged(Plan):
    engine = "staged"
    form = "staged"
    source = "swarm/engines/staged.cu"
    last_resort = True

    def __init__(self, shape: Shape, hardware: Hardware, wishes: Wishes) -> None:
        particles = shape.runs * shape.pop
        if hardware.warp == 1:
            self.lanes = self.max_block = block = 1
            self._threads = threads_worth_waking(shape, particles, hardware)
        else:
            self.lanes, self.max_block = wishes.lanes or hardware.warp, LARGEST_BLOCK
            self._threads = block = wishes.block_size or DEFAULT_BLOCK
        self.chunks = power_of_two_from(chunks_in_row(shape, self.lanes))
        self.arrays = (
            Array("rng_states", (shape.runs, shape.pop, 64), np.dtype(np.uint8)),
            Array("score", (shape.runs, shape.pop, *shape.score), shape.dtype),
        )
        self._blocks = dict.fromkeys(
            START_PHASES + STEP_PHASES, ceil_div(particles * self.lanes, block)
        )
        self._blocks.update(seed_states=ceil_div(particles, block), update_gbest=shape.runs)

    def phase(self, kernel: str, generation: int) -> Launch:
        return Launch(kernel, self._blocks[kernel], self._threads, generation, generation)

    def launches_to_resume(self) -> list[Launch]:
        return [self.phase("seed_states", 0)]

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        for generation in range(first, last + 1):
            for kernel in STEP_PHASES if generation else START_PHASES:
                yield self.phase(kernel, generation)
