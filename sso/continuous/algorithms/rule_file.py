"""What a rule's file states about itself: its parameters, and the memory that it needs."""

import re
from functools import lru_cache
from typing import NamedTuple

from sso.checks import one_of
from sso.errors import SettingError
from sso.runtime.sources import SourceFile

MOST_PARAMETERS = 16

Switches = tuple[tuple[str, int], ...]

_FOR_MEMORY = ("ARRAYS", "PEERS", "READS_RANKING", "READS_WHEEL")
_EXAMPLE = "struct Parameters { double step = 0.5; };"


class RuleFile(NamedTuple):
    path: str
    source: str | SourceFile  # a path, so that edits are noticed, or else the text
    arrays: int
    peers: int
    defaults: tuple[tuple[str, float], ...] | None  # if the file declares its own `Parameters`
    switches: Switches = ()  # with their values
    reads_ranking: bool = False
    reads_wheel: bool = False
    often_improves: bool = False

    # What an algorithm adds.
    constants: tuple[tuple[str, bool | int], ...] = ()
    undeclared: tuple[str, ...] | None = None  # its parameters, if the file has no `Parameters`

    @property
    def reads_tables(self) -> bool:
        """Whether each generation begins with a sort or a sum over the whole swarm."""
        return self.reads_ranking or self.reads_wheel

    @property
    def declared(self) -> tuple[tuple[str, int], ...]:
        """What decides the memory, so that the compiler can check our reading of it."""
        values = (self.arrays, self.peers, self.reads_ranking, self.reads_wheel)
        return tuple(zip(_FOR_MEMORY, values, strict=True))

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


NO_RULE = RuleFile("", "", 0, 0, None)  # for an objective that is compiled alone


@lru_cache(maxsize=64)
def parse_rule(file: SourceFile, given: Switches = ()) -> RuleFile:
    if not re.search(r"\b(struct|class|using)\s+Rule\b|#\s*include\s*\"", file.code):
        raise SettingError(f"{file.path} must define `struct Rule : RuleDefaults`")
    switches = {
        found[1]: int(file.number(found[1], found[2], found.start()))
        for found in re.finditer(r"\bSWITCH\s*\(\s*(\w+)\s*,([^)]*)\)", file.code)
    } | dict(given)

    def declared(name: str) -> int:
        named = re.search(rf"\b{name}\s*=\s*(\w+)\s*[,;]", file.code)
        return (
            switches[named[1]] if named and named[1] in switches else int(file.constant(name) or 0)
        )

    arrays, peers, ranking, wheel, often = map(declared, (*_FOR_MEMORY, "OFTEN_IMPROVES"))
    chosen, flags = tuple(switches.items()), (bool(ranking), bool(wheel), bool(often))
    return RuleFile(file.path, file.reference, arrays, peers, _defaults(file), chosen, *flags)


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
