"""Algorithms: frozen settings that name a rule file."""

import os
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import ClassVar, NamedTuple

from sso.checks import one_of, real_number, whole_number
from sso.errors import SettingError, SettingTypeError
from sso.runtime.sources import KERNELS, SourceFile, read_source

MOST_PARAMETERS = 16


class RuleFile(NamedTuple):
    """A rule, with those of its declarations that cost memory."""

    path: str
    arrays: int
    peers: int


@dataclass(frozen=True)
class Algorithm:
    """Every field that a subclass adds reaches its rule as a double in `Parameters`."""

    name: ClassVar[str]
    rule: ClassVar[str | os.PathLike[str]]  # absolute, or relative to kernels/
    sequential: ClassVar[bool] = False  # gBest changes after each particle; CPU only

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

    def parameters(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in _parameter_names(type(self))}  # type: ignore[arg-type]

    def constants(self) -> dict[str, bool | int]:
        """Values that are compiled into the rule. Each new combination costs a compile."""
        return {}

    def rule_file(self) -> RuleFile:
        return _parse_rule(read_source(_rule_path(os.fspath(self.rule))))


@dataclass(frozen=True)
class SSO(Algorithm):
    """CUDA-SSO of Zhu et al. (2025), in which a whole generation sees the same gBest.

    The thresholds are cumulative. Each variable draws a number in [0, 1): below `cw` it stays,
    below `cp` it takes pBest's value, below `cg` gBest's, and otherwise a fresh one.
    """

    name = "sso"
    rule = "swarm/rules/sso.cu"

    cw: float = field(default=0.3, metadata={"help": "below this a variable stays"})
    cp: float = field(default=0.6, metadata={"help": "below this it takes pBest's value"})
    cg: float = field(default=0.8, metadata={"help": "below this gBest's; above, a fresh one"})

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.cw <= self.cp <= self.cg <= 1:
            raise SettingError(
                "the thresholds are cumulative and must satisfy 0 <= cw <= cp <= cg <= 1, "
                f"but cw={self.cw}, cp={self.cp}, cg={self.cg}"
            )

    def constants(self) -> dict[str, bool | int]:
        return {"OWN_FRESH_WORD": self.cg > 1 - 2**-8}


@dataclass(frozen=True)
class SequentialSSO(SSO):
    """CPU-SSO, the paper's Algorithm 1, in which gBest changes after each particle."""

    name = "sso-sequential"
    sequential = True


ALGORITHMS: dict[str, type[Algorithm]] = {kind.name: kind for kind in (SSO, SequentialSSO)}


def algorithm_class(name: object) -> type[Algorithm]:
    return ALGORITHMS[one_of("algorithm", name, ALGORITHMS)]


@lru_cache(maxsize=64)
def _parameter_names(kind: type[Algorithm]) -> tuple[str, ...]:
    return tuple(each.name for each in fields(kind) if each.name != "pop")


@lru_cache(maxsize=64)
def _rule_path(rule: str) -> str:
    return os.path.join(KERNELS, rule)


@lru_cache(maxsize=64)
def _parse_rule(file: SourceFile) -> RuleFile:
    return RuleFile(file.path, int(file.constant("ARRAYS") or 0), int(file.constant("PEERS") or 0))
