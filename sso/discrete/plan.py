"""Lays searches on the hardware: a team for each, or all of it for one after another."""

import math
from typing import NamedTuple

from sso.checks import one_of, whole_number
from sso.discrete.build import Built, Memory, Variant, build
from sso.discrete.instance import Instance
from sso.discrete.layout import data_offsets
from sso.discrete.neighbourhoods import Neighbourhood
from sso.errors import LaunchRefusedError, SettingError
from sso.runtime.backend import Backend, Hardware

FORMS = ("warp", "block", "card")
MEMORIES = ("read-only", "global", "shared")

_MOST_THREADS = 1024  # in a block, and in a multiprocessor at the kernel's 64 registers each
_MOST_BLOCKS = 32  # in a multiprocessor
_SHARED_BYTES_TAKEN = 2560  # from each block, by the driver and by the reductions
_BYTES_FOR_ROOMS = 2**30

# In the work of a light move: what a thread should have of a scan, and what the barriers of a step
# cost when they span a card or a CPU.
_WORK_FOR_A_THREAD = 3
_BARRIERS_OF_CARD, _BARRIERS_OF_CORES = 60_000, 50_000


class Wishes(NamedTuple):
    form: str | None = None
    block_size: int | None = None
    memory: str = MEMORIES[0]


def check_wishes(form: str | None, block_size: int | None, memory: str | None) -> Wishes:
    if block_size is not None:
        block_size = whole_number("block_size", block_size, 32, _MOST_THREADS)
        if block_size % 32 or (form == "warp" and block_size > 32):
            raise SettingError(
                f"block_size must be a multiple of 32, and 32 for a warp: {block_size}"
            )
    return Wishes(
        None if form is None else one_of("form", form, FORMS),
        32 if form == "warp" else block_size,
        MEMORIES[0] if memory is None else one_of("memory", memory, MEMORIES),
    )


class Plan(NamedTuple):
    built: Built
    hardware: Hardware
    wishes: Wishes
    work: float  # of a scan
    seats: int  # the most searches in all runs

    @property
    def is_one_team(self) -> bool:
        return self.built.variant.team != Variant().team

    @property
    def form(self) -> str:
        if self.hardware.warp == 1:
            return "cores" if self.is_one_team else "thread"
        if self.is_one_team:
            return "card"
        return "warp" if self._block_size(self.seats) == 32 else "block"

    @property
    def rooms(self) -> int:
        """The most searches in a launch."""
        affordable = max(1, _BYTES_FOR_ROOMS // self.built.room_bytes)
        return min(self.seats, affordable, 32 * self._at_once())

    @property
    def wave(self) -> int:
        """So many searches take no longer than one."""
        return min(self._at_once(), self.rooms)

    @property
    def mailbox_bytes(self) -> int:
        return 24 * self.hardware.processors

    def launch_walks(self, memory: Memory) -> None:
        module, job, processors = self.built.module, memory.job, self.hardware.processors
        kernel, shared_bytes = "advance_walks", self.built.shared_bytes
        if self.hardware.warp == 1:
            module.launch(kernel, 1 if self.is_one_team else job.seats, processors, job)
        elif self.is_one_team:
            memory.clear("mailboxes")
            threads = self.wishes.block_size or self._useful_threads(processors)
            module.launch(kernel, processors, threads, job, shared_bytes, cooperative=True)
        else:
            module.launch(kernel, job.seats, self._block_size(job.seats), job, shared_bytes)

    def launch_tally(self, memory: Memory) -> None:
        job = memory.job
        threads = 1 if self.hardware.warp == 1 else _whole_warps(max(job.pop, job.n) / 4)
        self.built.module.launch("tally_runs", job.runs, threads, job)

    def _at_once(self) -> int:
        if self.is_one_team:
            return 1
        return self.hardware.processors * (1 if self.hardware.warp == 1 else self._fitting())

    def _fitting(self) -> int:
        """Blocks in a multiprocessor."""
        shared_bytes = self.built.shared_bytes + _SHARED_BYTES_TAKEN
        return min(_MOST_BLOCKS, self.hardware.shared_bytes // shared_bytes)

    def _block_size(self, seats: int) -> int:
        """Few searches get many threads each, and many get few."""
        sharing = min(math.ceil(seats / self.hardware.processors), self._fitting())
        return self.wishes.block_size or min(
            _MOST_THREADS // sharing // 32 * 32, self._useful_threads(blocks=1)
        )

    def _useful_threads(self, blocks: int) -> int:
        return _whole_warps(min(self.built.moves, self.work / _WORK_FOR_A_THREAD) / blocks)


def _whole_warps(threads: float) -> int:
    return min(max(32 * math.ceil(threads / 32), 32), _MOST_THREADS)


def make_plan(
    backend: Backend,
    instance: Instance,
    neighbourhood: Neighbourhood,
    tabu: bool,
    work: float,
    seats: int,
    wishes: Wishes,
) -> Plan:
    """It compiles. Call it while the back end is active."""
    hardware = backend.hardware
    on_gpu = hardware.warp > 1
    chip_bytes = hardware.shared_bytes - _SHARED_BYTES_TAKEN
    memory = wishes.memory if on_gpu else Variant().memory
    if memory == "shared" and (size := data_offsets(instance)[-1]) > chip_bytes:
        raise SettingError(
            f"the instance has {size:,} bytes, and a block's shared memory {chip_bytes:,}; "
            "leave memory out"
        )
    if _takes_one_team(hardware, work, seats, wishes):
        variant = Variant("card.cuh" if on_gpu else "cores.h", memory=memory)
    else:
        # Only the compiled problem knows the size of its room.
        variant = Variant(on_chip=on_gpu and 8 * instance.space.n < chip_bytes, memory=memory)
    built = build(backend, instance, neighbourhood, variant, tabu)
    if built.shared_bytes > chip_bytes:
        built = build(backend, instance, neighbourhood, variant._replace(on_chip=False), tabu)
    return Plan(built, hardware, wishes, work, seats)


def _takes_one_team(hardware: Hardware, work: float, seats: int, wishes: Wishes) -> bool:
    on_gpu, processors = hardware.warp > 1, hardware.processors
    if wishes.form == "card" and on_gpu and not hardware.cooperative:
        raise LaunchRefusedError("this card has no cooperative launches, which form='card' needs")
    if not (hardware.cooperative if on_gpu else processors > 1):
        return False
    if wishes.form is not None:
        return wishes.form == "card"
    barriers = _BARRIERS_OF_CARD if on_gpu else _BARRIERS_OF_CORES
    return seats * (work / processors + barriers) < math.ceil(seats / processors) * work
