"""Fits and launches kernels/swarm/engines/sweeping.cu."""

from collections.abc import Iterator

import numpy as np

from sso.continuous.engines import estimates
from sso.continuous.engines.grouped import Grouped
from sso.continuous.engines.plan import Wishes, ceil_div
from sso.continuous.engines.teams import WARP, Groups, Teams, possible_teams
from sso.continuous.layout import Array, Shape
from sso.runtime.backend import Hardware

# Shared memory is taken from the cache that loads pass through, so a few rows are not worth it.
_LEAST_SHARE_ON_CHIP = 0.1
_ADDRESS_REGISTERS = 8


class Sweeping(Grouped):
    form = "sweeping"
    source = "swarm/engines/sweeping.cu"
    kernel = "run_sweeping"

    def __init__(self, teams: Teams, hardware: Hardware, groups: Groups, block: int) -> None:
        shape, particles = teams.shape, groups.particles_per_block
        row_bytes = shape.stride * shape.dtype.itemsize
        rows = min(particles, teams.shared_bytes_left(hardware, groups.together) // row_bytes)
        rows = rows if rows >= _LEAST_SHARE_ON_CHIP * particles else 0
        super().__init__(teams, groups, block, rows * row_bytes)
        self.arguments["rows_on_chip"] = rows
        self.arrays += (Array("x_is_pbest", (groups.at_once, shape.pop), np.dtype(np.bool_)),)
        self.cycles = estimates.sweeping(teams, hardware, groups, block, rows)

    @classmethod
    def candidates(cls, shape: Shape, hardware: Hardware, wishes: Wishes) -> Iterator["Sweeping"]:
        roomy = wishes._replace(spare_registers=wishes.spare_registers + _ADDRESS_REGISTERS)
        for teams in possible_teams(shape, roomy):
            for groups in sorted(set(_groupings(teams, hardware))):
                blocks = {wishes.block_size} if wishes.block_size else _blocks(teams, groups)
                for block in sorted(blocks):
                    if teams.allows_block(block) and groups.together * block <= teams.most_threads:
                        yield cls(teams, hardware, groups, block)


def _groupings(teams: Teams, hardware: Hardware) -> Iterator[Groups]:
    """With few runs at once, more of x stays on chip; with many, there are fewer meetings."""
    runs = teams.shape.runs
    for together in (1, 2):
        room = hardware.processors * together
        for blocks in {1, 2, 3, 4, 6, 11, room // 8, room // 4, room // 2, room}:
            if 0 < blocks <= room:
                at_once = ceil_div(runs, ceil_div(runs, room // blocks))
                yield Groups.spread(teams, hardware, at_once, together)


def _blocks(teams: Teams, groups: Groups) -> set[int]:
    """Sizes at which the last turn is about as full as the others."""
    particles = groups.particles_per_block
    sizes = (threads // groups.together // WARP * WARP for threads in (384, 512, 640, 768, 1024))
    turns = {ceil_div(particles * teams.lanes, max(size, teams.lanes)) for size in sizes}
    return {teams.block_for(ceil_div(particles, count)) for count in turns}
