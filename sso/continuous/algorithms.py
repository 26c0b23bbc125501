"""Algorithms: frozen settings that name a rule file."""

import dataclasses
import os
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, NamedTuple

from sso.checks import one_of, real_number, whole_number
from sso.errors import SettingError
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

    pop: int = 100

    def __post_init__(self) -> None:
        object.__setattr__(self, "pop", whole_number("pop", self.pop, 1))
        parameters = self.parameters()
        if len(parameters) > MOST_PARAMETERS:
            raise SettingError(f"an algorithm may have at most {MOST_PARAMETERS} parameters")
        for name, value in parameters.items():
            object.__setattr__(self, name, real_number(name, value))

    def parameters(self) -> dict[str, float]:
        fields = dataclasses.fields(self)
        return {field.name: getattr(self, field.name) for field in fields if field.name != "pop"}

    def constants(self) -> dict[str, bool | int]:
        """Values that are compiled into the rule. Each new combination costs a compile."""
        return {}

    def rule_file(self) -> RuleFile:
        return _parse_rule(read_source(os.path.join(KERNELS, self.rule)))


@dataclass(frozen=True)
class SSO(Algorithm):
    """CUDA-SSO of Zhu et al. (2025), in which a whole generation sees the same gBest.

    The thresholds are cumulative. Each variable draws a number in [0, 1): below `cw` it stays,
    below `cp` it takes pBest's value, below `cg` gBest's, and otherwise a fresh one.
    """

    name = "sso"
    rule = "swarm/rules/sso.cu"

    cw: float = 0.3
    cp: float = 0.6
    cg: float = 0.8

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
def _parse_rule(file: SourceFile) -> RuleFile:
    return RuleFile(file.path, int(file.constant("ARRAYS") or 0), int(file.constant("PEERS") or 0))
