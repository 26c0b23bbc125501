"""What the forms share in which a group of blocks takes one run after another, as in group.cuh."""

from collections.abc import Iterator

import numpy as np

from sso.continuous.engines.plan import Launch, Plan
from sso.continuous.engines.teams import Groups, Teams
from sso.continuous.layout import Array

_NEWS_WORDS = 4


class Grouped(Plan):
    engine = "fused"

    def __init__(self, teams: Teams, groups: Groups, block: int, shared_bytes: int) -> None:
        self.lanes, self.chunks, self.seats = teams.lanes, teams.chunks, teams.seats
        self.known_dim = teams.known_dim
        self.max_block = teams.bound_for(groups.together * block)
        self._blocks = groups.at_once * groups.blocks
        self._block, self._shared_bytes = block, shared_bytes
        self.arguments: dict[str, float] = {
            "blocks_per_run": groups.blocks,
            "particles_per_block": groups.particles_per_block,
        }
        words = _NEWS_WORDS + teams.shape.stride * teams.shape.dtype.itemsize // 4
        self.arrays = (Array("mailboxes", (2 * self._blocks * words,), np.dtype(np.uint64)),)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        yield Launch(self.kernel, self._blocks, self._block, first, last, True, self._shared_bytes)
