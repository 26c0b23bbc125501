"""What every algorithm is: frozen settings that name a rule file."""

import os
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any, ClassVar

from sso.checks import real_number, whole_number
from sso.continuous.rule_files import MOST_PARAMETERS, RuleFile, load_rule
from sso.errors import SettingError, SettingTypeError
from sso.runtime.sources import KERNELS


@dataclass(frozen=True)
class Algorithm:
    """Every field that a subclass adds reaches its rule as a double in `Parameters`."""

    name: ClassVar[str]
    rule: ClassVar[str | os.PathLike[str]]  # absolute, or relative to kernels/
    sequential: ClassVar[bool] = False  # gBest changes after each particle; CPU only
    operators: ClassVar[bool] = False  # the staged engine has a kernel for each of the GA's
    operations: ClassVar[tuple[str, ...]] = ("step", "update")  # a mapping gives each a place
    timed_parameters: ClassVar[tuple[str, ...]] = ()  # each value needs a calibration of its own

    pop: int = field(default=100, metadata={"help": "particles in a run"})

    def __post_init__(self) -> None:
        if not (hasattr(self, "name") and hasattr(self, "rule")):
            raise SettingTypeError(f"{type(self).__name__} must set the attributes name and rule")
        object.__setattr__(self, "pop", whole_number("pop", self.pop, 1))
        parameters = self.parameters()
        if len(parameters) > MOST_PARAMETERS:
            raise SettingError(f"an algorithm may have at most {MOST_PARAMETERS} parameters")
        for name, value in parameters.items():
            object.__setattr__(self, name, real_number(name, value))

    def with_pop(self, pop: int) -> "Algorithm":
        return replace(self, pop=pop)

    def parameters(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in _parameter_names(type(self))}  # type: ignore[arg-type]

    def constants(self) -> dict[str, bool | int]:
        """Values that are compiled into the rule. Each new combination costs a compile."""
        return {}

    def switches(self) -> dict[str, int]:
        """Values for the SWITCH lines of the rule's file. They are compiled in too."""
        return {}

    def rule_file(self) -> RuleFile:
        return load_rule(_rule_path(os.fspath(self.rule)), tuple(self.switches().items()))

    def describe(self, parameters: dict[str, float]) -> dict[str, Any]:
        """For a result and a checkpoint, given the values that reached the rule."""
        return {"name": self.name, "pop": self.pop, **parameters, **self.switches()}


@dataclass(frozen=True)
class Translated(Algorithm):
    """Its fields are in the literature's terms, from which the rule's values follow."""

    least_pop: ClassVar[int] = 1

    def __post_init__(self) -> None:
        self._settle(pop=whole_number(f"pop of {self.name}", self.pop, self.least_pop))

    def describe(self, parameters: dict[str, float]) -> dict[str, Any]:
        return {"name": self.name, **vars(self)}

    def _settle(self, **checked: object) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)


@lru_cache(maxsize=64)
def _parameter_names(kind: type[Algorithm]) -> tuple[str, ...]:
    return tuple(each.name for each in fields(kind) if each.name != "pop")


@lru_cache(maxsize=64)
def _rule_path(rule: str) -> str:
    return os.path.join(KERNELS, rule)
