"""Splits a TSPLIB file into its keywords and sections, and refuses those that are not supported."""

import re
from collections.abc import Collection
from typing import NamedTuple

from sso.checks import one_of
from sso.discrete.formats.text import Numbers, Text, shortened
from sso.errors import SettingError, SizeError

_KEYWORDS = (
    *("NAME", "TYPE", "COMMENT", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT"),
    *("NODE_COORD_TYPE", "DISPLAY_DATA_TYPE"),
)
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "TOUR_SECTION")
_UNSUPPORTED = {
    "FIXED_EDGES_SECTION": "fixed edges",
    "FIXED_EDGES": "fixed edges",
    "EDGE_DATA_FORMAT": "incomplete graphs",
    "EDGE_DATA_SECTION": "incomplete graphs",
    **dict.fromkeys(("CAPACITY", "DEMAND_SECTION", "DEPOT_SECTION"), "vehicle routing problems"),
}
_UNSUPPORTED_TYPES = ("SOP", "HCP", "CVRP")
_BLANKS = r"[^\S\n]*"
_KEYWORD_LINE = re.compile(rf"^{_BLANKS}([A-Za-z]\w*){_BLANKS}:?{_BLANKS}(.*)", re.MULTILINE)
_WORD = re.compile(r"\S+")


class Part(NamedTuple):
    at: int
    value: str  # the rest of a keyword's line
    start: int  # of a section's numbers
    end: int


class Parts:
    def __init__(self, text: Text) -> None:
        self.text, self._parts = text, dict[str, Part]()
        content = text.content
        lines = _KEYWORD_LINE.finditer(content)
        line, self._end = next(lines, None), len(content)
        self._expect_blank(0, line.start() if line else self._end)
        while line:
            following = next(lines, None)
            name, end = line[1].upper(), following.start() if following else len(content)
            if name == "EOF":
                self._end = line.start()
                self._expect_blank(line.end(1), len(content), "after EOF")
                break
            self._add(name, Part(line.start(1), line[2].strip(), line.start(2), end))
            if name in _KEYWORDS:
                self._expect_blank(line.end(), end)
            line = following

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def error(self, name: str, cause: str, kind: type[SettingError] = SettingError) -> SettingError:
        return self.text.error(self._part(name).at, cause, kind)

    def value(self, name: str) -> str:
        return self._part(name).value

    def choice(self, name: str, known: Collection[str], default: str | None = None) -> str:
        """The first word of a value, which may be followed by a remark."""
        if default and name not in self:
            return default
        word = _first_word(self.value(name))
        try:
            return one_of(name, word[:40], known)
        except SettingError as error:
            raise self.error(name, str(error)) from None

    def dimension(self, limit: int, what: str) -> int:
        value = self.value("DIMENSION")
        if not re.fullmatch(r"\+?0{0,9}[1-9]\d{0,30}", value, re.ASCII):
            cause = f"DIMENSION must be a whole number above 0, not {shortened(value)}"
            raise self.error("DIMENSION", cause)
        if int(value) > limit:
            cause = f"there may be at most {limit:,} {what}, not {int(value):,}"
            raise self.error("DIMENSION", cause, SizeError)
        return int(value)

    def numbers(self, section: str) -> Numbers:
        part = self._part(section)
        return self.text.numbers(part.start, part.end)

    def _part(self, name: str) -> Part:
        if name not in self._parts:
            last = len(self.text.content[: self._end].rstrip())
            raise self.text.error(last, f"the file ends without {name}")
        return self._parts[name]

    def _add(self, name: str, part: Part) -> None:
        if name in _UNSUPPORTED:
            raise self.text.error(part.at, f"{name}: {_UNSUPPORTED[name]} are not supported")
        if name == "TYPE" and (kind := _first_word(part.value)) in _UNSUPPORTED_TYPES:
            raise self.text.error(part.at, f"TYPE {kind} is not supported, only TSP and ATSP")
        if name not in (*_KEYWORDS, *_SECTIONS):
            raise self.text.error(
                part.at, f"{shortened(name)} is no keyword of TSPLIB, nor a number"
            )
        earlier = self._parts.setdefault(name, part)
        differs = name in _SECTIONS or earlier.value.upper() != part.value.upper()
        if earlier is not part and name != "COMMENT" and differs:
            raise self.text.error(part.at, f"{name} is given twice")

    def _expect_blank(self, start: int, end: int, where: str = "outside any section") -> None:
        if word := _WORD.search(self.text.content, start, end):
            raise self.text.error(word.start(), f"{shortened(word[0])} stands {where}")


def _first_word(value: str) -> str:
    return (value.split(maxsplit=1) or [""])[0].upper()
