"""What every form of every engine must say: what to compile, allocate and launch."""

from abc import ABC, abstractmethod
from collections import abc
from collections.abc import Callable, Iterator
from types import MappingProxyType
from typing import NamedTuple

from sso.continuous.layout import Array, Shape
from sso.continuous.mapping import Mapping
from sso.runtime.backend import Hardware

LARGEST_BLOCK = 1024
MOST_LANES = 256

# Waking a CPU thread and waiting for it costs about as much as moving this many variables.
_VARIABLES_WORTH_A_THREAD = 16384


class Wishes(NamedTuple):
    """The user's say in a plan, where None leaves the choice to us, and then the tuner's."""

    engine: str = "auto"
    form: str | None = None
    lanes: int | None = None
    block_size: int | None = None
    spare_registers: int = 0
    refused: tuple[str, ...] = ()  # forms
    mapping: Mapping | None = None


class Launch(NamedTuple):
    kernel: str
    blocks: int
    threads: int
    generation: int
    last_generation: int
    cooperative: bool = False
    shared_bytes: int = 0
    step: int = 0  # tells apart the launches of one phase


Meeting = Callable[[int, int], Iterator[Launch]]


class Plan(ABC):
    """One form, fitted to one shape on one kind of hardware."""

    engine: str
    form: str
    source: str
    companions: tuple[str, ...] = ()  # more files of kernels
    last_resort: bool = False  # it runs any size, and nothing can stand in for it

    lanes: int
    chunks: int  # of 4 * lanes variables in a row: exact, or a bound, as the form's file says
    seats: int = 1  # particles that a team holds at once
    cluster: int = 1  # blocks that share their shared memory
    known_dim: int = 0  # compiled in, unless it is 0
    max_block: int
    on_chip: bool = False  # for island.cu, as is the next
    asynchronous: bool = False
    arrays: tuple[Array, ...] = ()
    arguments: abc.Mapping[str, float] = MappingProxyType({})  # its own fields of the Swarm struct

    # For the forms that compete with each other.
    kernel: str
    cycles: float  # an estimate for one generation of all runs

    @property
    def for_each_swarm(self) -> "Plan":
        return self

    @abstractmethod
    def launches(self, first: int, last: int) -> Iterator[Launch]:
        """The launches that do generations `first` to `last`. Generation 0 is the start."""

    def launches_around(self, first: int, last: int, meeting: Meeting) -> Iterator[Launch]:
        """With those of `meeting(first, last)` at the point where these generations have scores."""
        yield from self.launches(first, last)
        yield from meeting(first, last)

    def launches_to_resume(self) -> list[Launch]:
        """They make whatever generation 0 would have, and a checkpoint does not hold."""
        return []


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


def power_of_two_from(count: int) -> int:
    return 1 << (count - 1).bit_length()


def chunks_in_row(shape: Shape, lanes: int) -> int:
    return ceil_div(shape.dim, 4 * lanes)


def threads_worth_waking(shape: Shape, particles: int, hardware: Hardware) -> int:
    variables = int(particles * (shape.stride * shape.work_per_variable + shape.samples))
    return max(1, min(hardware.processors, variables // _VARIABLES_WORTH_A_THREAD))


def useful_lanes(shape: Shape) -> int:
    """With more, some would have neither a variable nor a sample."""
    return power_of_two_from(ceil_div(max(shape.dim, shape.samples), 4))
