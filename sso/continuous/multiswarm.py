"""Runs of several swarms: the settings of kernels/swarm/multiswarm/multiswarm.cu."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from sso.checks import flag, one_of, whole_number
from sso.errors import SettingError
from sso.stopping import MOST_GENERATIONS

MOST_SWARMS = 2**14
MOST_EMIGRANTS = 1024
MOST_OFFERS = 2**14  # that one island looks through
TOPOLOGIES = ("ring", "torus", "complete")


@dataclass(frozen=True)
class Swarms:
    """A run has `count` swarms, each of the algorithm's `pop`, and its best is the best of all."""

    name: ClassVar[str]
    least_count: ClassVar[int] = 1

    count: int = field(default=8, metadata={"help": "swarms in a run, each of pop particles"})

    def __post_init__(self) -> None:
        self._count_up("count", self.least_count, MOST_SWARMS)

    def check_against(self, pop: int, dim: int) -> None:
        """Refuses what cannot work with swarms of this size."""

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, **vars(self)}

    def _count_up(self, name: str, low: int, high: int) -> None:
        checked = whole_number(f"{name} of {self.name}", getattr(self, name), low, high)
        object.__setattr__(self, name, checked)


@dataclass(frozen=True)
class IndependentSwarms(Swarms):
    """Swarms that exchange nothing."""

    name = "independent"


@dataclass(frozen=True)
class ExchangingSwarms(Swarms):
    least_interval: ClassVar[int] = 1

    interval: int = field(default=10, metadata={"help": "generations between two exchanges"})

    def __post_init__(self) -> None:
        super().__post_init__()
        self._count_up("interval", self.least_interval, MOST_GENERATIONS)


@dataclass(frozen=True)
class SharedBest(ExchangingSwarms):
    """Swarms that take the run's best as their gBest, every `interval` generations."""

    name = "shared-best"


@dataclass(frozen=True)
class SlicedSwarms(ExchangingSwarms):
    """Swarms that each move one slice of the variables, and take the rest from the others.

    After each exchange, one generation only scores the pBests again.
    """

    name = "sliced"
    least_interval = 2

    def check_against(self, pop: int, dim: int) -> None:
        if self.count > dim:
            raise SettingError(
                f"each sliced swarm needs a variable of its own, but count is {self.count} and "
                f"dim is {dim}"
            )


@dataclass(frozen=True)
class Islands(ExchangingSwarms):
    """Swarms that send copies of some individuals to their neighbours.

    Each island offers `emigrants`, and takes in the best `emigrants` of all that it is offered.
    With `asynchronous`, no island waits for another, and a seed no longer decides the result.
    """

    name = "islands"
    least_count = 2

    topology: str = field(default="ring", metadata={"help": ", ".join(TOPOLOGIES)})
    emigrants: int = field(default=1, metadata={"help": "individuals that an island sends"})
    selection: str = field(default="best", metadata={"help": "who emigrates: best or random"})
    replacement: str = field(default="worst", metadata={"help": "who gives way: worst or random"})
    asynchronous: bool = field(default=False, metadata={"help": "true gives up reproducibility"})

    def __post_init__(self) -> None:
        super().__post_init__()
        self._count_up("emigrants", 1, MOST_EMIGRANTS)
        one_of("topology", self.topology, TOPOLOGIES)
        one_of("selection", self.selection, ("best", "random"))
        one_of("replacement", self.replacement, ("worst", "random"))
        object.__setattr__(self, "asynchronous", flag("asynchronous", self.asynchronous))
        if self.topology == "complete" and self.count * self.emigrants > MOST_OFFERS:
            raise SettingError(
                f"on the complete topology, count x emigrants must be at most {MOST_OFFERS:,}"
            )

    def check_against(self, pop: int, dim: int) -> None:
        if self.emigrants > pop:
            raise SettingError(f"emigrants is {self.emigrants}, but an island holds pop = {pop}")


SWARMS: dict[str, type[Swarms]] = {
    kind.name: kind for kind in (IndependentSwarms, SharedBest, SlicedSwarms, Islands)
}

SwarmsLike = str | Swarms | None


def as_swarms(swarms: SwarmsLike, model: str | None = None) -> Swarms | None:
    if swarms is None:
        return Islands() if model == "multiswarm" else None
    return swarms if isinstance(swarms, Swarms) else SWARMS[one_of("swarms", swarms, SWARMS)]()


def particles_in_a_run(pop: int, swarms: Swarms | None) -> int:
    return pop * swarms.count if swarms else pop


def interval_of(swarms: Swarms | None) -> int:
    return swarms.interval if isinstance(swarms, ExchangingSwarms) else 0


def is_asynchronous(swarms: Swarms | None) -> bool:
    return isinstance(swarms, Islands) and swarms.asynchronous
