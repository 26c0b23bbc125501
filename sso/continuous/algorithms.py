"""Algorithms: frozen settings that name a rule file."""

import os
from dataclasses import dataclass, field, fields
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from sso.checks import one_of, real_number, whole_number
from sso.continuous.rule_files import MOST_PARAMETERS, RuleFile, load_rule
from sso.errors import SettingError, SettingTypeError
from sso.runtime.sources import KERNELS, is_source_path, is_source_text

DEFAULT_ALGORITHM = "sso-multiscale"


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
        return load_rule(_rule_path(os.fspath(self.rule)))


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
        return _sso_constants(self.cg)


@dataclass(frozen=True)
class SequentialSSO(SSO):
    """CPU-SSO, the paper's Algorithm 1, in which gBest changes after each particle."""

    name = "sso-sequential"
    sequential = True


@dataclass(frozen=True)
class MultiscaleSSO(Algorithm):
    """Our variant of SSO, which converges: it changes variables by steps of every size."""

    name = DEFAULT_ALGORITHM
    rule = "swarm/rules/multiscale.cu"

    whole: float = field(default=0.25, metadata={"help": "share of particles that move wholly"})
    changed: float = field(default=2.0, metadata={"help": "variables that the others change"})
    from_gbest: float = field(default=0.4, metadata={"help": "share of the rest that copy gBest"})
    decades: float = field(default=8.0, metadata={"help": "powers of ten that the steps span"})

    def __post_init__(self) -> None:
        super().__post_init__()
        # A step is built as a float32 number, which ends near 1e-38.
        for name, most in (("whole", 1), ("changed", 2**24), ("from_gbest", 1), ("decades", 37)):
            if not 0 <= getattr(self, name) <= most:
                raise SettingError(f"{name} must be from 0 to {most:,}, not {getattr(self, name)}")


@dataclass(frozen=True, init=False)
class Rule(Algorithm):
    """Your own rule, as the path of a .cu file or as CUDA C.

    The keywords set its `Parameters`, and those left out keep the defaults in the file.
    """

    source: str = ""
    settings: tuple[tuple[str, float], ...] = ()

    def __init__(self, source: str | os.PathLike[str], /, pop: int = 100, **settings: float):
        if not isinstance(source, str | os.PathLike):
            raise SettingTypeError(f"a rule is a .cu file's path or CUDA C, not {source!r}")
        values = {name: real_number(name, value) for name, value in settings.items()}
        object.__setattr__(self, "pop", whole_number("pop", pop, 1))
        object.__setattr__(self, "settings", tuple(sorted(values.items())))
        text_or_path = source if is_source_text(source) else os.path.abspath(source)
        object.__setattr__(self, "source", text_or_path)
        self.constants()

    @property
    def name(self) -> str:  # type: ignore[override]
        return "rule" if is_source_text(self.source) else Path(self.source).stem

    def parameters(self) -> dict[str, float]:
        return self.rule_file().with_defaults(dict(self.settings), declared_only=True)

    def constants(self) -> dict[str, bool | int]:
        # So that a copy of sso.cu runs as the original does.
        values = self.parameters()
        return _sso_constants(values["cg"]) if "cg" in values else {}

    def rule_file(self) -> RuleFile:
        return load_rule(self.source)


AlgorithmLike = str | os.PathLike[str] | Algorithm

ALGORITHMS: dict[str, type[Algorithm]] = {
    kind.name: kind for kind in (SSO, SequentialSSO, MultiscaleSSO)
}


def as_algorithm(algorithm: AlgorithmLike) -> Algorithm:
    if isinstance(algorithm, Algorithm):
        return algorithm
    if is_source_path(algorithm) or is_source_text(algorithm):
        return Rule(algorithm)
    return _with_defaults(one_of("algorithm", algorithm, ALGORITHMS))


@lru_cache(maxsize=64)
def _with_defaults(name: str) -> Algorithm:
    return ALGORITHMS[name]()


def _sso_constants(cg: float) -> dict[str, bool | int]:
    return {"OWN_FRESH_WORD": cg > 1 - 2**-8}


@lru_cache(maxsize=64)
def _parameter_names(kind: type[Algorithm]) -> tuple[str, ...]:
    return tuple(each.name for each in fields(kind) if each.name != "pop")


@lru_cache(maxsize=64)
def _rule_path(rule: str) -> str:
    return os.path.join(KERNELS, rule)
