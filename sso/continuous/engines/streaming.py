"""Launches kernels/swarm/engines/streaming.cu."""

from collections.abc import Iterator

import numpy as np

from sso.continuous.engines.plan import (
    Launch,
    Plan,
    Wishes,
    ceil_div,
    chunks_in_row,
    power_of_two_from,
    useful_lanes,
)
from sso.continuous.layout import Array, Shape
from sso.runtime.backend import Hardware

_DEFAULT_BLOCK = 256

# Several times what a multiprocessor holds, so that the last wave of blocks is a small share.
_THREADS_PER_PROCESSOR = 8192


class Streaming(Plan):
    engine = "fused"
    form = "streaming"
    source = "swarm/engines/streaming.cu"
    last_resort = True

    def __init__(self, shape: Shape, hardware: Hardware, wishes: Wishes) -> None:
        self.lanes = wishes.lanes or min(hardware.warp, useful_lanes(shape))
        self.chunks = power_of_two_from(chunks_in_row(shape, self.lanes))
        threads_per_run = shape.pop * self.lanes
        whole_warps = ceil_div(threads_per_run, hardware.warp) * hardware.warp
        self._block = wishes.block_size or min(_DEFAULT_BLOCK, whole_warps)
        self.max_block = max(_DEFAULT_BLOCK, power_of_two_from(self._block))

        enough = ceil_div(hardware.processors * _THREADS_PER_PROCESSOR, self._block * shape.runs)
        covering = ceil_div(threads_per_run, self._block)
        self._blocks = shape.runs * ceil_div(covering, ceil_div(covering, enough))
        self.arrays = (
            Array("block_best", (self._blocks, 2 + shape.constrained), shape.dtype),
            Array("blocks_done", (shape.runs,), np.dtype(np.uint32)),
        )

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        for generation in range(first, last + 1):
            kernel = "stream_step" if generation else "stream_start"
            yield Launch(kernel, self._blocks, self._block, generation, generation)
