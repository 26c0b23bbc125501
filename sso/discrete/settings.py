"""What the settings objects of `solve` share. A setting that is None is chosen for the problem."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, TypeVar

FIRST_POP = 16  # of a run that doubles
MOST_SEARCHES = 2**30  # in all runs of a call

Chosen = TypeVar("Chosen", bound="Solver")


def open_setting(text: str) -> Any:
    return field(default=None, metadata={"help": text})


@dataclass(frozen=True)
class Solver:
    name: ClassVar[str]

    pop: int | None = open_setting("searches or ants in a run")
    doubling: int | None = open_setting(
        f"a run starts with {FIRST_POP} of them and doubles them after every so many generations; "
        "0, the default if pop is given, starts with all"
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            if (value := getattr(self, each.name)) is not None:
                object.__setattr__(self, each.name, self._checked(each.name, value))

    def _checked(self, name: str, value: Any) -> Any:
        raise NotImplementedError

    def filled_from(self: Chosen, advised: dict[str, Any]) -> Chosen:
        """With the advice for each open setting. A `pop` that was given does not double."""
        if self.pop is not None:
            advised = {**advised, "doubling": 0}
        return replace(self, **{k: advised[k] for k, value in vars(self).items() if value is None})

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, **vars(self)}


def members_in(generation: int, pop: int, doubling: int, first_pop: int) -> int:
    """As `searches_in` in kernels/search/job.cuh."""
    return min(pop, first_pop << (min(generation // doubling, 30) if doubling else 30))
