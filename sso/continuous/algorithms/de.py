"""The settings of kernels/evolution/de.cu."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sso.checks import number_within, one_of
from sso.continuous.algorithms.base import Translated, setting, with_defaults_from_file
from sso.errors import SettingError

STRATEGIES = ("best/1", "rand/1", "current-to-best/1")
_SCIPYS_NAMES = dict(zip(("best1bin", "rand1bin", "currenttobest1bin"), STRATEGIES, strict=True))


@with_defaults_from_file
@dataclass(frozen=True)
class DE(Translated):
    """Differential evolution with binomial crossover, and SciPy's names and defaults.

    `mutation` is F, or a pair between which each generation draws its F.
    """

    name = "de"
    rule = "evolution/de.cu"
    least_pop = 4

    strategy: str = setting(", ".join(STRATEGIES))
    mutation: float | tuple[float, float] = setting("F, or LOW,HIGH for dither")
    recombination: float = setting("the crossover probability")

    def __post_init__(self) -> None:
        super().__post_init__()
        strategy = one_of("strategy", self.strategy, (*STRATEGIES, *_SCIPYS_NAMES))
        self._settle(
            strategy=_SCIPYS_NAMES.get(strategy, strategy),
            mutation=_checked_mutation(self.mutation),
            recombination=number_within("recombination", self.recombination, 0, 1),
        )

    @classmethod
    def defaults_in(cls, declared: dict[str, Any]) -> dict[str, Any]:
        strategy = 2 if declared["FROM_CURRENT"] else 1 if declared["OTHERS"] == 3 else 0
        return {
            "strategy": STRATEGIES[strategy],
            "mutation": (declared["least_f"], declared["most_f"]),
            "recombination": declared["recombination"],
        }

    def parameters(self) -> dict[str, float]:
        least, most = self.mutation if isinstance(self.mutation, tuple) else [self.mutation] * 2
        return {"least_f": least, "most_f": most, "recombination": self.recombination}

    def switches(self) -> dict[str, int]:
        return {
            "OTHERS": 3 if self.strategy == "rand/1" else 2,
            "FROM_CURRENT": int(self.strategy == "current-to-best/1"),
        }


def _checked_mutation(given: object) -> float | tuple[float, ...]:
    given = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(given, tuple | list):
        return number_within("mutation", given, 0, 2)
    if len(given) != 2:
        raise SettingError(f"mutation must be a number or a pair, not {given!r}")
    return tuple(sorted(number_within("mutation", each, 0, 2) for each in given))
