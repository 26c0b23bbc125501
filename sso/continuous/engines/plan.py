"""What every form of every engine must say: what to compile, allocate and launch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from sso.continuous.layout import Array, Shape

LARGEST_BLOCK = 1024

# Waking a CPU thread and waiting for it costs about as much as moving this many variables.
_VARIABLES_WORTH_A_THREAD = 16384


class Wishes(NamedTuple):
    """The user's say in a plan. None leaves the choice to us."""

    engine: str = "auto"
    form: str | None = None
    lanes: int | None = None
    block_size: int | None = None


class Launch(NamedTuple):
    kernel: str
    blocks: int
    threads: int
    generation: int
    last_generation: int


class Plan(ABC):
    """One form, fitted to one shape on one kind of hardware."""

    engine: ClassVar[str]
    form: ClassVar[str]
    source: ClassVar[str]

    lanes: int
    chunks: int  # of 4 * lanes variables in a row: exact, or a bound, as the form's file says
    max_block: int
    arrays: tuple[Array, ...] = ()

    @abstractmethod
    def launches(self, first: int, last: int) -> Iterator[Launch]:
        """The launches that do generations `first` to `last`. Generation 0 is the start."""


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


def power_of_two_from(count: int) -> int:
    return 1 << (count - 1).bit_length()


def chunks_in_row(shape: Shape, lanes: int) -> int:
    return ceil_div(shape.dim, 4 * lanes)


def threads_worth_waking(variables: int, available: int) -> int:
    return max(1, min(available, variables // _VARIABLES_WORTH_A_THREAD))
