"""The fused engine's forms on a GPU: how each in kernels/swarm/engines/fused/ fits and launches."""

from collections.abc import Iterable, Iterator

from sso.continuous.engines import cost_model
from sso.continuous.engines.plan import (
    Launch,
    LaunchOptions,
    Plan,
    ceil_div,
    chunks_in_row,
    power_of_two_from,
    useful_lanes,
)
from sso.continuous.engines.teams import (
    MOST_CHUNKS_AT_ONCE,
    REGISTERS_AT,
    SCHEDULERS,
    WARP,
    Groups,
    Teams,
    possible_teams,
)
from sso.continuous.multiswarm import MOST_EMIGRANTS, is_asynchronous
from sso.continuous.state import Signature
from sso.runtime.backend import Hardware
from sso.runtime.state import BOOL, FLOAT, INT, U32, U64, Array, Field

_FOLDER = "swarm/engines/fused"
_POST_WORDS = 16  # as in group.cuh

# Shared memory is taken from the cache that loads pass through, so a few rows are not worth it.
_LEAST_SHARED_ROWS = 0.1
_ADDRESS_REGISTERS = 8
_PREPARED_ENTRY_BYTES = 16

# Generations that a lone warp does at once, and how much longer that makes a barrier seem.
_OVERLAP, _GAIN_OF_OVERLAP = 4, 1.8

_STREAMING_BLOCK = 256

# Several times what a multiprocessor holds, so that the last wave of blocks is a small share.
_THREADS_PER_PROCESSOR = 8192

_ISLAND_BLOCK = 512  # a thread may then have 128 registers
_LEAST_LANES = 4  # with fewer, a team's loads would be short and scattered


def _prepared_bytes(
    teams: Teams, hardware: Hardware, block: int, together: int, taken: int = 0
) -> int:
    """For the table of prepared.cuh, if it fits, and takes no cache that loads would miss."""
    size = _PREPARED_ENTRY_BYTES * (teams.slots * teams.chunks | 1) * block
    loads = teams.signature.rule.peers or teams.signature.gathered or teams.signature.arg_shapes
    return 0 if loads or taken + size > teams.shared_bytes_left(hardware, together) else size


class Resident(Plan):
    engine = "fused"
    form = "resident"
    source = f"{_FOLDER}/resident.cu"
    kernel = "run_resident"

    def __init__(self, teams: Teams, hardware: Hardware, block: int, together: int) -> None:
        """`together` blocks share a multiprocessor."""
        self.lanes, self.chunks, self.slots = teams.lanes, teams.chunks, teams.slots
        self.known_dim = teams.known_dim
        self.max_block = teams.bound_for(together * block)
        self._runs, self._block = teams.signature.runs, block
        self._shared_bytes = _prepared_bytes(teams, hardware, block, together)
        self.defined = (
            ("CUDA_SSO_REMAINDER_LANES", teams.remainder_lanes),
            ("CUDA_SSO_PREPARED", int(self._shared_bytes > 0)),
        )
        self.cycles = cost_model.resident(teams, hardware, block, together)

    @classmethod
    def candidates(
        cls, signature: Signature, hardware: Hardware, options: LaunchOptions
    ) -> Iterator["Resident"]:
        whole = list(possible_teams(signature, options, tiles=True))
        for teams in (*whole, *filter(None, map(Teams.with_remainder, whole))):
            needed = teams.block_for(signature.pop)
            block = options.block_size or needed
            holds_all = block == needed if teams.remainder_lanes else block >= needed
            if holds_all and teams.allows_block(block):
                crowd = ceil_div(signature.runs, hardware.processors)
                for together in range(1, min(teams.most_blocks(hardware, block), crowd) + 1):
                    yield cls(teams, hardware, block, together)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        yield Launch(self.kernel, self._runs, self._block, first, last, False, self._shared_bytes)


class Cluster(Plan):
    engine = "fused"
    form = "cluster"
    source = f"{_FOLDER}/cluster.cu"
    kernel = "run_cluster"

    def __init__(
        self, teams: Teams, hardware: Hardware, blocks: int, block: int, together: int
    ) -> None:
        """A run has so many `blocks`, and `together` blocks share a multiprocessor."""
        self.lanes, self.chunks, self.known_dim = teams.lanes, teams.chunks, teams.known_dim
        self.cluster, self.max_block = blocks, teams.bound_for(together * block)
        self.members = (
            Field("particles_per_block", INT, value=ceil_div(teams.signature.pop, blocks)),
        )
        self._grid = teams.signature.runs * blocks, block
        self._shared_bytes = _cluster_bytes(teams, blocks, block)
        self.cycles = cost_model.cluster(teams, hardware, blocks, block, together)

    @classmethod
    def candidates(
        cls, signature: Signature, hardware: Hardware, options: LaunchOptions
    ) -> Iterator["Cluster"]:
        if not (signature.rule.peers or signature.rule.often_improves) and options.form != cls.form:
            return
        for teams in possible_teams(signature, options):
            for blocks in (2**k for k in range(hardware.cluster.bit_length())):
                needed = teams.block_for(ceil_div(signature.pop, blocks))
                block = options.block_size or needed
                if block < needed or not teams.allows_block(block):
                    continue
                crowd = ceil_div(signature.runs * blocks, hardware.processors)
                size = _cluster_bytes(teams, blocks, block)
                for together in range(1, min(teams.most_blocks(hardware, block), crowd) + 1):
                    if size <= teams.shared_bytes_left(hardware, together):
                        yield cls(teams, hardware, blocks, block, together)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        yield Launch(self.kernel, *self._grid, first, last, shared_bytes=self._shared_bytes)


def _cluster_bytes(teams: Teams, blocks: int, block: int) -> int:
    signature, slots = teams.signature, blocks * block // teams.lanes
    numbers = ceil_div(signature.pop, blocks) * signature.stride + slots * (
        1 + signature.constrained
    )
    return 2 * numbers * signature.dtype.itemsize


class Grouped(Plan):
    """A form in which a group of blocks takes one run after another, as in group.cuh."""

    engine = "fused"

    def __init__(self, teams: Teams, groups: Groups, block: int, shared_bytes: int) -> None:
        self.lanes, self.chunks, self.slots = teams.lanes, teams.chunks, teams.slots
        self.known_dim = teams.known_dim
        self.max_block = teams.bound_for(groups.together * block)
        self.blocks = groups.at_once * groups.blocks
        self._block, self._shared_bytes = block, shared_bytes
        words = _POST_WORDS + teams.signature.stride * teams.signature.dtype.itemsize // 4
        self.members = (
            Array("mailboxes", U64, (2 * self.blocks * words,), "see group.cuh"),
            Field("blocks_per_run", INT, value=groups.blocks),
            Field("particles_per_block", INT, value=groups.particles_per_block),
        )

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        yield Launch(self.kernel, self.blocks, self._block, first, last, True, self._shared_bytes)


class Ahead(Grouped):
    form = "ahead"
    source = f"{_FOLDER}/ahead.cu"
    kernel = "run_ahead"

    def __init__(self, teams: Teams, hardware: Hardware, groups: Groups, block: int) -> None:
        saved = _saved_bytes(teams, block)
        prepared = _prepared_bytes(teams, hardware, block, groups.together, saved)
        super().__init__(teams, groups, block, prepared + saved)
        cost, overlap = cost_model.barrier_in_generations(teams, hardware, groups, block), 1
        if _overlaps_generations(teams, groups.together * block):
            cost, overlap, self.max_block = _GAIN_OF_OVERLAP * cost, _OVERLAP, min(REGISTERS_AT)
        self.defined = ("CUDA_SSO_OVERLAP", overlap), ("CUDA_SSO_PREPARED", int(prepared > 0))
        self.members += (Field("barrier_cost", FLOAT, "in generations", cost),)
        self.cycles = cost_model.ahead(teams, hardware, groups, block)

    @classmethod
    def candidates(
        cls, signature: Signature, hardware: Hardware, options: LaunchOptions
    ) -> Iterator["Ahead"]:
        for teams in _with_room_for_peers(possible_teams(signature, options, tiles=True)):
            for groups in sorted(set(_ahead_groups(teams, hardware, options.block_size))):
                block = options.block_size or teams.block_for(groups.particles_per_block)
                if (
                    teams.allows_block(block)
                    and groups.together <= teams.most_blocks(hardware, block)
                    and _saved_bytes(teams, block)
                    <= teams.shared_bytes_left(hardware, groups.together)
                ):
                    yield cls(teams, hardware, groups, block)


def _with_room_for_peers(possible: Iterable[Teams]) -> Iterator[Teams]:
    """The default rule loads all of a short row's peers at once, as peers.cuh says."""
    for teams in possible:
        rule, chunks = teams.signature.rule, teams.slots * teams.chunks
        at_once = rule.is_multiscale and chunks <= MOST_CHUNKS_AT_ONCE
        words = at_once * rule.peers * teams.chunks * teams.signature.dtype.itemsize
        yield teams._replace(spare_registers=teams.spare_registers + words)


def _overlaps_generations(teams: Teams, threads: int) -> bool:
    """If a warp has a scheduler to itself, a light generation, and few pBests that may change.

    A division or a root compiles to a branch, across which nvcc does not interleave generations.
    """
    signature, rule, objective = teams.signature, teams.signature.rule, teams.signature.objective
    is_light = teams.chunks == 1 and objective.is_polynomial and objective.work_per_variable == 1
    is_plain = not (rule.peers or rule.arrays or rule.remembers or rule.often_improves)
    is_alone = threads <= SCHEDULERS * WARP and WARP // 4 <= teams.lanes <= WARP
    return is_light and is_plain and is_alone and not signature.gathered


def _saved_bytes(teams: Teams, block: int) -> int:
    return 0 if teams.signature.rule.peers else block * teams.saved_bytes


def _ahead_groups(teams: Teams, hardware: Hardware, block: int | None) -> Iterator[Groups]:
    for together in (1, 2, 3, 4):
        threads = teams.most_threads // together
        if saved := _saved_bytes(teams, 1):
            threads = min(threads, teams.shared_bytes_left(hardware, together) // saved)
        largest = block or threads // WARP * WARP
        if largest < teams.lanes:
            continue
        fewest_blocks = ceil_div(teams.signature.pop, largest // teams.lanes * teams.slots)
        if most_at_once := hardware.processors * together // fewest_blocks:
            turns = ceil_div(teams.signature.runs, most_at_once)
            for at_once in {ceil_div(teams.signature.runs, turns + more) for more in range(3)}:
                if block:
                    yield Groups.of(teams, hardware, at_once, block // teams.lanes * teams.slots)
                else:
                    yield Groups.spread(teams, hardware, at_once, together)


class Sweeping(Grouped):
    form = "sweeping"
    source = f"{_FOLDER}/sweeping.cu"
    kernel = "run_sweeping"

    def __init__(self, teams: Teams, hardware: Hardware, groups: Groups, block: int) -> None:
        signature, particles = teams.signature, groups.particles_per_block
        row_bytes = signature.stride * signature.dtype.itemsize
        rows = min(particles, teams.shared_bytes_left(hardware, groups.together) // row_bytes)
        rows = rows if rows >= _LEAST_SHARED_ROWS * particles else 0
        super().__init__(teams, groups, block, rows * row_bytes)
        self.members += (
            Field("shared_rows", INT, "of x, which a block keeps in shared memory", rows),
            Array(
                "x_is_pbest", BOOL, (groups.at_once, signature.pop), "whether x was left unwritten"
            ),
        )
        self.cycles = cost_model.sweeping(teams, hardware, groups, block, rows)

    @classmethod
    def candidates(
        cls, signature: Signature, hardware: Hardware, options: LaunchOptions
    ) -> Iterator["Sweeping"]:
        roomy = options._replace(spare_registers=options.spare_registers + _ADDRESS_REGISTERS)
        for teams in _with_room_for_peers(possible_teams(signature, roomy)):
            for groups in sorted(set(_sweeping_groups(teams, hardware))):
                blocks = (
                    {options.block_size} if options.block_size else _sweeping_blocks(teams, groups)
                )
                for block in sorted(blocks):
                    fits = groups.together <= teams.most_blocks(hardware, block)
                    if teams.allows_block(block) and fits:
                        yield cls(teams, hardware, groups, block)


def _sweeping_groups(teams: Teams, hardware: Hardware) -> Iterator[Groups]:
    """With few runs at once, more of x is in shared memory; with many, there are fewer barriers."""
    runs = teams.signature.runs
    for together in (1, 2):
        room = hardware.processors * together
        for blocks in {1, 2, 3, 4, 6, 11, room // 8, room // 4, room // 2, room}:
            if 0 < blocks <= room:
                at_once = ceil_div(runs, ceil_div(runs, room // blocks))
                yield Groups.spread(teams, hardware, at_once, together)


def _sweeping_blocks(teams: Teams, groups: Groups) -> set[int]:
    """Sizes at which the last turn is about as full as the others."""
    particles = groups.particles_per_block
    sizes = (threads // groups.together // WARP * WARP for threads in (384, 512, 640, 768, 1024))
    turns = {ceil_div(particles * teams.lanes, max(size, teams.lanes)) for size in sizes}
    return {teams.block_for(ceil_div(particles, count)) for count in turns}


class Streaming(Plan):
    engine = "fused"
    form = "streaming"
    source = f"{_FOLDER}/streaming.cu"
    last_resort = True
    _shared_bytes = 0

    def __init__(self, signature: Signature, hardware: Hardware, options: LaunchOptions) -> None:
        self.lanes = options.lanes or min(hardware.warp, useful_lanes(signature))
        self.chunks = power_of_two_from(chunks_in_row(signature, self.lanes))
        threads_per_run = signature.pop * self.lanes
        whole_warps = ceil_div(threads_per_run, hardware.warp) * hardware.warp
        self._block = options.block_size or min(_STREAMING_BLOCK, whole_warps)
        self.max_block = max(_STREAMING_BLOCK, power_of_two_from(self._block))

        enough = ceil_div(
            hardware.processors * _THREADS_PER_PROCESSOR, self._block * signature.runs
        )
        covering = ceil_div(threads_per_run, self._block)
        self.blocks = signature.runs * ceil_div(covering, ceil_div(covering, enough))
        self.members = self.block_members(signature)

    def block_members(self, signature: Signature) -> tuple[Array | Field, ...]:
        return (
            Array("block_best", signature.candidate, (self.blocks,)),
            Array("blocks_done", U32, (signature.runs,), "in this generation", initial=0),
        )

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        for generation in range(first, last + 1):
            kernel = "stream_step" if generation else "stream_start"
            yield Launch(
                kernel, self.blocks, self._block, generation, generation, False, self._shared_bytes
            )


class InGlobalMemory(Plan):
    engine = "fused"
    form = "global"
    source = f"{_FOLDER}/island.cu"
    kernel = "run_island"
    last_resort = True

    def __init__(self, signature: Signature, hardware: Hardware, options: LaunchOptions) -> None:
        filling = max(_LEAST_LANES, power_of_two_from(_ISLAND_BLOCK // signature.pop + 1) // 2)
        self.lanes = options.lanes or min(hardware.warp, useful_lanes(signature), filling)
        self.chunks = power_of_two_from(chunks_in_row(signature, self.lanes))
        threads = signature.pop * self.lanes
        even = ceil_div(threads, ceil_div(threads, _ISLAND_BLOCK) * hardware.warp) * hardware.warp
        self.blocks, self.block = signature.runs, options.block_size or even
        self.max_block = max(_ISLAND_BLOCK, power_of_two_from(self.block))
        self.asynchronous = is_asynchronous(signature.swarms)
        self.shared_bytes = 0

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        yield Launch(self.kernel, self.blocks, self.block, first, last, False, self.shared_bytes)


class InSharedMemory(InGlobalMemory):
    form = "shared"
    in_shared_memory = True

    def __init__(self, signature: Signature, hardware: Hardware, options: LaunchOptions) -> None:
        super().__init__(signature, hardware, options)
        pbests, size = 2 if signature.rule.peers else 1, signature.dtype.itemsize
        numbers = (1 + pbests + signature.rule.arrays) * signature.stride + pbests * (
            1 + signature.constrained
        )
        self.shared_bytes = signature.pop * numbers * size
        # The kernel's own tree and lists.
        candidate = (2 + signature.constrained) * size
        declared = self.max_block * (candidate + 8 * signature.rule.reads_wheel)
        self.room = hardware.shared_bytes_for(1) - declared - 4 * MOST_EMIGRANTS * self.asynchronous

    @property
    def fits(self) -> bool:
        return self.shared_bytes <= self.room
