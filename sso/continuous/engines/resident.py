"""Fits and launches kernels/swarm/engines/resident.cu."""

from collections.abc import Iterator

from sso.continuous.engines.plan import Launch, Plan, Wishes, ceil_div, chunks_in_row
from sso.continuous.layout import Shape
from sso.runtime.backend import Hardware

_MOST_CHUNKS = 8

# A block has 65,536 registers, so its size limits those of a thread.
_REGISTERS_AT_BLOCK = {1024: 64, 512: 128, 256: 255}
_WORKING_REGISTERS = 40

# Rough instruction counts for one thread in one generation.
_CHUNK_COST, _SHUFFLE_COST, _GENERATION_COST = 100, 4, 40


class Resident(Plan):
    engine = "fused"
    form = "resident"
    source = "swarm/engines/resident.cu"

    def __init__(self, shape: Shape, hardware: Hardware, lanes: int, block: int | None) -> None:
        self.lanes = lanes
        self.chunks = chunks_in_row(shape, lanes)
        self._runs = shape.runs
        self._block = block or ceil_div(shape.pop * lanes, hardware.warp) * hardware.warp

        held = 4 * self.chunks * (2 + shape.rule.arrays) * shape.dtype.itemsize // 4
        needed = held + _WORKING_REGISTERS
        self.max_block = max(
            (size for size, limit in _REGISTERS_AT_BLOCK.items() if limit >= needed), default=0
        )
        self.fits = (
            self.chunks <= _MOST_CHUNKS and shape.pop * lanes <= self._block <= self.max_block
        )

        # A multiprocessor runs four warps at a time, and needs two each to hide their latency.
        warps = self._block // hardware.warp * ceil_div(shape.runs, hardware.processors)
        chunk = _CHUNK_COST + _SHUFFLE_COST * lanes.bit_length()
        self.cost = max(2, ceil_div(warps, 4)) * (self.chunks * chunk + _GENERATION_COST)

    @classmethod
    def best(cls, shape: Shape, hardware: Hardware, wishes: Wishes) -> "Resident | None":
        """The cheapest lane count at which a run fits in one block, if there is any."""
        lane_counts = [wishes.lanes] if wishes.lanes else [1, 2, 4, 8, 16, 32]
        plans = [cls(shape, hardware, lanes, wishes.block_size) for lanes in lane_counts]
        return min((plan for plan in plans if plan.fits), key=lambda plan: plan.cost, default=None)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        yield Launch("run_resident", self._runs, self._block, first, last)
