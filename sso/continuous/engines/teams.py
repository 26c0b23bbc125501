"""What it takes for teams to hold their particles in registers, as registers.cuh does."""

from collections.abc import Iterator
from typing import NamedTuple

from sso.continuous.engines.plan import (
    MOST_LANES,
    LaunchOptions,
    ceil_div,
    chunks_in_row,
    useful_lanes,
)
from sso.continuous.state import Signature
from sso.runtime.backend import Hardware

WARP = 32
SCHEDULERS = 4  # of a multiprocessor; each runs its own warps, from its own registers

_MOST_CHUNKS = 13  # with more, nvcc spills even at 255 registers
_MOST_SHORT_CHUNKS = 4
_SLOTS = (1, 2, 3, 4, 6, 8)
_MOST_CHUNKS_IN_A_TILE = 12
MOST_CHUNKS_AT_ONCE = 4  # whose words a lane draws at a barrier, or whose peers it loads together
MOST_WIDE_TEAMS = 15  # hardware barriers in a block, less the block's own
LARGEST_GBEST_BYTES = 32 * 1024  # a kernel may declare 48 KiB of shared memory

# The registers that a thread may have, by the threads that a multiprocessor must hold.
REGISTERS_AT = {1024: 64, 768: 80, 640: 96, 512: 128, 384: 168, 256: 255}
_WORKING_REGISTERS = 40


class Teams(NamedTuple):
    signature: Signature
    lanes: int
    chunks: int
    slots: int
    spare_registers: int
    cost: float = 0
    remainder_lanes: int = 0  # that share each particle beyond the whole warps, as in remainder.cuh

    @property
    def known_dim(self) -> int:
        """Padding would be much of a short row, so its length is compiled in."""
        return self.signature.dim if self.lanes == 1 and self.chunks <= _MOST_SHORT_CHUNKS else 0

    @property
    def saved_bytes(self) -> int:
        """What a thread holds, with its padding."""
        return 4 * self.chunks * self._bytes_for_a_variable

    @property
    def registers(self) -> int:
        """The fewest with which a thread should not spill."""
        held = (self.known_dim or 4 * self.chunks) * self._bytes_for_a_variable // 4
        if self.remainder_lanes:
            held += self._bytes_for_a_variable // self.slots
        # nvcc keeps some of each chunk's Philox rounds and addresses between generations.
        kept = self.chunks * (1 if self.lanes > WARP else 4)
        if self.lanes == 1:
            kept = min(2 * self.chunks, 16)
        doubled = 16 if self.signature.dtype.itemsize == 8 else 0
        working = _WORKING_REGISTERS + kept + doubled + 3 * (self.slots - 1)
        rule, words = self.signature.rule, self.signature.dtype.itemsize // 4
        remembered = self.slots * (rule.memory * words + rule.remembers)
        return held + remembered + working + self.spare_registers

    @property
    def _bytes_for_a_variable(self) -> int:
        return self.slots * (2 + self.signature.rule.arrays) * self.signature.dtype.itemsize

    @property
    def most_threads(self) -> int:
        """On one multiprocessor."""
        return threads_with(self.registers)

    def bound_for(self, threads: int) -> int:
        """The launch bound that lets so many threads share a multiprocessor.

        Small swarms all get one roomy bound, and so one compile.
        """
        comfortable = threads_with(self.registers + 32)
        return min(bound for bound in REGISTERS_AT if bound >= max(threads, comfortable))

    def block_for(self, particles: int) -> int:
        if self.remainder_lanes:
            return particles // self.slots * self.lanes // WARP * WARP
        return ceil_div(ceil_div(particles, self.slots) * self.lanes, WARP) * WARP

    def with_remainder(self) -> "Teams | None":
        """If one block can do without its last warp, by spreading that warp's particles."""
        signature, lanes = self.signature, useful_lanes(self.signature)
        if signature.gathered or signature.rule.peers or signature.rule.remembers:
            return None
        spread = self._replace(remainder_lanes=lanes)
        block = spread.block_for(signature.pop)
        left = signature.pop - block // self.lanes * self.slots
        fits = self.lanes < lanes <= WARP and 0 < left * lanes <= block
        return spread if fits and spread.most_threads else None

    def allows_block(self, threads: int) -> bool:
        whole = threads % self.lanes == 0 and threads <= self.most_threads
        return whole and (self.lanes <= WARP or threads // self.lanes <= MOST_WIDE_TEAMS)

    def most_blocks(self, hardware: Hardware, block: int) -> int:
        """Of so many threads, on one multiprocessor."""
        places = hardware.wide_blocks if self.lanes > WARP else hardware.blocks
        return min(places, self.most_threads // block)

    @property
    def gbest_bytes(self) -> int:
        return 4 * self.lanes * self.chunks * self.signature.dtype.itemsize

    def shared_bytes_left(self, hardware: Hardware, blocks: int) -> int:
        """For each of so many blocks on a multiprocessor, after what the kernel itself declares."""
        exchange = 8 * self.signature.dtype.itemsize * self.chunks * self.most_threads // WARP
        boards = 2048 * (1 + self.signature.constrained)
        declared = self.gbest_bytes + boards + (exchange if self.lanes > WARP else 0)
        return hardware.shared_bytes_for(blocks) - declared


class Groups(NamedTuple):
    """How the blocks of a launch share the runs, as in group.cuh."""

    at_once: int
    blocks: int  # in each
    particles_per_block: int
    together: int  # blocks on one multiprocessor

    @classmethod
    def spread(cls, teams: Teams, hardware: Hardware, at_once: int, together: int) -> "Groups":
        """As evenly as can be, though each block gets a warp for each scheduler."""
        share = ceil_div(teams.signature.pop, hardware.processors * together // at_once)
        least = SCHEDULERS * WARP * teams.slots // teams.lanes
        return cls.of(teams, hardware, at_once, min(max(share, least), teams.signature.pop))

    @classmethod
    def of(
        cls, teams: Teams, hardware: Hardware, at_once: int, particles_per_block: int
    ) -> "Groups":
        blocks = ceil_div(teams.signature.pop, particles_per_block)
        together = ceil_div(at_once * blocks, hardware.processors)
        return cls(at_once, blocks, particles_per_block, together)


def possible_teams(
    signature: Signature, options: LaunchOptions, tiles: bool = False
) -> Iterator[Teams]:
    """With `tiles`, one lane may hold several short particles, as in register_tile.cuh."""
    # A whole-point objective is scored by one lane, which waits only for its own warp.
    widest = WARP if signature.whole_point else MOST_LANES
    for lanes in (2**k for k in range(widest.bit_length())):
        chunks = chunks_in_row(signature, lanes)
        if chunks > _MOST_CHUNKS or not (
            lanes == options.lanes if options.lanes else lanes <= useful_lanes(signature)
        ):
            continue
        most_slots = (
            _MOST_CHUNKS_IN_A_TILE // chunks
            if tiles and lanes == 1 and not signature.gathered
            else 1
        )
        for slots in _SLOTS:
            teams = Teams(signature, lanes, chunks, slots, options.spare_registers, options.cost)
            useful = slots == 1 or (slots <= most_slots and slots * WARP <= signature.pop)
            if useful and teams.most_threads and teams.gbest_bytes <= LARGEST_GBEST_BYTES:
                yield teams


def threads_with(registers: int) -> int:
    return max((size for size, most in REGISTERS_AT.items() if most >= registers), default=0)
