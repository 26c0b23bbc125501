"""What a rule's file states about itself: its parameters, and the memory that it needs."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from sso.checks import one_of
from sso.errors import SettingError
from sso.runtime.sources import SourceFile, load_source

MOST_PARAMETERS = 16

_EXAMPLE = "struct Parameters { double step = 0.5; };"


class RuleFile(NamedTuple):
    path: str
    source: str | SourceFile  # for a recipe
    arrays: int
    peers: int
    defaults: tuple[tuple[str, float], ...] | None  # if the file declares its own `Parameters`

    def with_defaults(
        self, given: dict[str, float], declared_only: bool = False
    ) -> dict[str, float]:
        """The value of each parameter, in the order of the struct."""
        if self.defaults is None and not declared_only:
            return given
        values = dict(self.defaults or ())
        if given and not values:
            raise SettingError(
                f"{self.path} has no parameter {next(iter(given))!r}; declare it as in: {_EXAMPLE}"
            )
        return values | {one_of("parameter", name, values): given[name] for name in given}


def load_rule(source: str | os.PathLike[str]) -> RuleFile:
    return _parse(load_source(source))


@lru_cache(maxsize=64)
def _parse(file: SourceFile) -> RuleFile:
    if not re.search(r"\b(struct|class|using)\s+Rule\b|#\s*include\s*\"", file.code):
        raise SettingError(f"{file.path} must define `struct Rule : RuleDefaults`")
    arrays, peers = (int(file.constant(name) or 0) for name in ("ARRAYS", "PEERS"))
    return RuleFile(file.path, file.reference, arrays, peers, _defaults(file))


def _defaults(file: SourceFile) -> tuple[tuple[str, float], ...] | None:
    struct = re.search(r"\bstruct\s+Parameters\s*\{([^}]*)\}", file.code)
    if struct is None:
        return None
    defaults = []
    for statement in filter(str.strip, struct[1].split(";")):
        members = re.fullmatch(r"\s*double\s(.*)", statement, re.DOTALL)
        for member in members[1].split(",") if members else [""]:
            name, equals, written = map(str.strip, member.partition("="))
            if not (equals and name.isidentifier()) or name == "pop":
                raise SettingError(
                    f"{file.path}: cannot read the parameter `{statement.strip()}`. Each is a "
                    f"double with a default, and none is called pop: {_EXAMPLE}"
                )
            defaults.append((name, file.number(name, written, struct.start())))
    if len(defaults) > MOST_PARAMETERS:
        raise SettingError(f"{file.path} may have at most {MOST_PARAMETERS} parameters")
    return tuple(defaults)
