"""The settings of the searches in kernels/search. One that is None is chosen for the problem."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, NamedTuple

from sso.checks import flag, number_within, one_of, whole_number
from sso.discrete.advice import Advice
from sso.discrete.neighbourhoods import NEIGHBOURHOODS
from sso.errors import SettingError

FIRST_POP = 16  # of a run that doubles
MOST_SEARCHES = 2**30  # in all runs of a call

_MOST_STEPS = 2**29  # a step plus a tenure fits 32 bits
_INNER_SEARCHES = ("hill-climb", "tabu")
_GO_ON, _ITERATE = 0, 1


def _open(text: str) -> Any:
    return field(default=None, metadata={"help": text})


class Walking(NamedTuple):
    """The fields of the kernels' argument that an algorithm sets."""

    pop: int
    doubling: int
    steps: int
    strategy: int
    restart: int
    tabu: bool = False
    least_tenure: int = 0
    most_tenure: int = 0
    kick: int = 0
    crossover: float = 0

    @property
    def keeps_stamps(self) -> bool:
        return self.tabu and self.strategy == _GO_ON


@dataclass(frozen=True)
class LocalSearch:
    name: ClassVar[str]

    pop: int | None = _open("searches in a run")
    doubling: int | None = _open(
        f"a run starts with {FIRST_POP} searches and doubles them after every so many generations; "
        "0, the default if pop is given, starts with all"
    )
    steps: int | None = _open("the most moves that a search makes in a generation")
    neighbourhood: str | None = _open(", ".join(NEIGHBOURHOODS))

    def __post_init__(self) -> None:
        for each in fields(self):
            if (value := getattr(self, each.name)) is not None:
                object.__setattr__(self, each.name, self._checked(each.name, value))

    def _checked(self, name: str, value: Any) -> Any:
        match name:
            case "neighbourhood":
                return one_of(name, value, NEIGHBOURHOODS)
            case "search":
                return one_of(name, value, _INNER_SEARCHES)
            case "tenure":
                return _checked_tenure(value)
            case "crossover":
                return number_within(name, value, 0, 1)
        return whole_number(name, value, 0 if name in ("doubling", "restart") else 1, _MOST_STEPS)

    def settled(self, advice: Advice, neighbourhood: str) -> "LocalSearch":
        advised = {**advice._asdict(), "neighbourhood": neighbourhood, **self._advised(advice)}
        if self.pop is not None:
            advised["doubling"] = 0
        return replace(self, **{k: advised[k] for k, value in vars(self).items() if value is None})

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, **vars(self)}

    def walking(self) -> Walking:
        """Once it is settled."""
        settings = vars(self)
        names = ("pop", "doubling", "steps", "restart", "kick", "crossover")
        chosen = {name: settings[name] for name in names if name in settings}
        if settings.get("search", self.name) == "tabu":
            least, most = settings["tenure"]
            chosen.update(tabu=True, least_tenure=least, most_tenure=most)
        return Walking(strategy=_ITERATE if "search" in settings else _GO_ON, **chosen)

    def _advised(self, advice: Advice) -> dict[str, Any]:
        """What differs from the advice's field of the same name."""
        raise NotImplementedError


@dataclass(frozen=True)
class HillClimb(LocalSearch):
    """Takes the best move while it gains."""

    name = "hill-climb"

    restart: bool = field(
        default=True, metadata={"help": "whether a search at a local optimum starts afresh"}
    )

    def _checked(self, name: str, value: Any) -> Any:
        return flag(name, value) if name == "restart" else super()._checked(name, value)

    def _advised(self, advice: Advice) -> dict[str, Any]:
        return {"restart": True} | ({} if self.restart else {"pop": 1, "doubling": 0})


@dataclass(frozen=True)
class Tabu(LocalSearch):
    """Takes the best move that does not undo a recent one, even uphill."""

    name = "tabu"

    tenure: int | tuple[int, int] | None = _open("steps for which a move stays tabu, or LOW,HIGH")
    restart: int | None = _open("generations after which a search starts afresh; 0 for never")

    def _advised(self, advice: Advice) -> dict[str, Any]:
        return {"restart": advice.tabu_restart}


@dataclass(frozen=True)
class ILS(LocalSearch):
    """Iterated local search: kicks its best solution, and searches from there."""

    name = "ils"

    search: str | None = _open(" or ".join(_INNER_SEARCHES))
    tenure: int | tuple[int, int] | None = _open("steps for which a move stays tabu, or LOW,HIGH")
    kick: int | None = _open("the most random moves in a kick")
    restart: int | None = _open(
        "generations with no gain after which a search starts afresh; 0 for never"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.search == "hill-climb" and self.tenure is not None:
            raise SettingError("a tenure needs search='tabu'")

    def _advised(self, advice: Advice) -> dict[str, Any]:
        search = self.search or ("tabu" if self.tenure else advice.search)
        tenure = advice.tenure if search == "tabu" else None
        return {"restart": advice.idle_restart, "search": search, "tenure": tenure}


@dataclass(frozen=True)
class Memetic(ILS):
    """A genetic algorithm whose children are improved by local search."""

    name = "memetic"

    crossover: float | None = _open("the share of children that have two parents")


SEARCHES: dict[str, type[LocalSearch]] = {
    kind.name: kind for kind in (HillClimb, Tabu, ILS, Memetic)
}


def as_search(algorithm: "str | LocalSearch") -> LocalSearch:
    if isinstance(algorithm, LocalSearch):
        return algorithm
    return SEARCHES[one_of("algorithm", algorithm, SEARCHES)]()


def from_description(description: dict[str, Any]) -> LocalSearch:
    settings = dict(description)
    return SEARCHES[settings.pop("name")](**settings)


def _checked_tenure(given: Any) -> tuple[int, int]:
    ends = given if isinstance(given, tuple | list) else (given, given)
    if len(ends) != 2:
        raise SettingError(f"tenure must be a number or a pair, not {given!r}")
    whole = (int(end) if isinstance(end, float) and end.is_integer() else end for end in ends)
    least, most = (whole_number("tenure", end, 0, _MOST_STEPS) for end in whole)
    if least > most:
        raise SettingError(f"tenure must be (least, most), not {given!r}")
    return least, most
