"""Fits and launches kernels/swarm/engines/ahead.cu."""

from collections.abc import Iterator

from sso.continuous.engines import estimates
from sso.continuous.engines.grouped import Grouped
from sso.continuous.engines.plan import Wishes, ceil_div
from sso.continuous.engines.teams import WARP, Groups, Teams, possible_teams
from sso.continuous.layout import Shape
from sso.runtime.backend import Hardware


class Ahead(Grouped):
    form = "ahead"
    source = "swarm/engines/ahead.cu"
    kernel = "run_ahead"

    def __init__(self, teams: Teams, groups: Groups, block: int) -> None:
        super().__init__(teams, groups, block, _saved_bytes(teams, block))
        self.arguments["meeting_cost"] = estimates.meeting_in_generations(teams, groups, block)
        self.cycles = estimates.ahead(teams, groups, block)

    @classmethod
    def candidates(cls, shape: Shape, hardware: Hardware, wishes: Wishes) -> Iterator["Ahead"]:
        for teams in possible_teams(shape, wishes, hands=True):
            for groups in sorted(set(_groupings(teams, hardware, wishes.block_size))):
                block = wishes.block_size or teams.block_for(groups.particles_per_block)
                if (
                    teams.allows_block(block)
                    and groups.together * block <= teams.most_threads
                    and _saved_bytes(teams, block)
                    <= teams.shared_bytes_left(hardware, groups.together)
                ):
                    yield cls(teams, groups, block)


def _saved_bytes(teams: Teams, block: int) -> int:
    return 0 if teams.shape.rule.peers else block * teams.saved_bytes


def _groupings(teams: Teams, hardware: Hardware, block: int | None) -> Iterator[Groups]:
    for together in (1, 2, 3, 4):
        largest = block or teams.most_threads // together // WARP * WARP
        if largest < teams.lanes:
            continue
        fewest_blocks = ceil_div(teams.shape.pop, largest // teams.lanes * teams.seats)
        if most_at_once := hardware.processors * together // fewest_blocks:
            turns = ceil_div(teams.shape.runs, most_at_once)
            for at_once in {ceil_div(teams.shape.runs, turns + more) for more in range(3)}:
                if block:
                    yield Groups.of(teams, hardware, at_once, block // teams.lanes * teams.seats)
                else:
                    yield Groups.spread(teams, hardware, at_once, together)
