"""Fits and launches kernels/swarm/engines/resident.cu."""

from collections.abc import Iterator

from sso.continuous.engines import estimates
from sso.continuous.engines.plan import Launch, Plan, Wishes, ceil_div
from sso.continuous.engines.teams import Teams, possible_teams
from sso.continuous.layout import Shape
from sso.runtime.backend import Hardware


class Resident(Plan):
    engine = "fused"
    form = "resident"
    source = "swarm/engines/resident.cu"
    kernel = "run_resident"

    def __init__(self, teams: Teams, hardware: Hardware, block: int, together: int) -> None:
        """`together` blocks share a multiprocessor."""
        self.lanes, self.chunks, self.seats = teams.lanes, teams.chunks, teams.seats
        self.known_dim = teams.known_dim
        self.max_block = teams.bound_for(together * block)
        self._runs, self._block = teams.shape.runs, block
        self.cycles = estimates.resident(teams, hardware, block, together)

    @classmethod
    def candidates(cls, shape: Shape, hardware: Hardware, wishes: Wishes) -> Iterator["Resident"]:
        for teams in possible_teams(shape, wishes, hands=True):
            needed = teams.block_for(shape.pop)
            block = wishes.block_size or needed
            if block >= needed and teams.allows_block(block):
                most = min(teams.most_threads // block, ceil_div(shape.runs, hardware.processors))
                for together in range(1, most + 1):
                    yield cls(teams, hardware, block, together)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        yield Launch(self.kernel, self._runs, self._block, first, last)
