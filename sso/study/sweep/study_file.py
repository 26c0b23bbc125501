"""Reads a study's TOML file, however an editor saved it."""

import codecs
import re
import sys
from pathlib import Path
from typing import Any

from sso.errors import SettingError, SizeError

LARGEST_BYTES = 4 * 2**20

_UNREADABLE = "\N{REPLACEMENT CHARACTER}"
# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_HINTS = {
    "[\u2018\u2019\u201c\u201d]": "write straight quotes in place of the curly ones",
    "[\u00a0\u200b\ufeff]": "the line holds an invisible character, such as a no-break space",
    "[\u2212\u2013]": "write a minus sign as -",
    r"\\": "write a path with / in place of \\",
    r"\b(True|False)\b": "write true and false in lower case",
    r"[=,\[]\s*(?!true|false|inf|nan)[A-Za-z][^\"']*$": 'put text in quotes, as in "sphere"',
}


def read_study_file(path: Path) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    text = _text_of(path)
    try:
        settings = tomllib.loads(text)
    except RecursionError:
        raise SettingError(f"{path} nests its lists too deeply") from None
    except ValueError as error:
        raise SettingError(f"{path} is not valid TOML: {error}{_hint(text, error)}") from None
    # A byte of another encoding does no harm in a comment.
    for name, value in settings.items() if _UNREADABLE in text else ():
        if _UNREADABLE in f"{name}{value}":
            raise SettingError(f"{path}: {name} is not in the UTF-8 encoding; save it as UTF-8")
    return settings


def _text_of(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise SettingError(f"{path} is not a file")
        if path.stat().st_size > LARGEST_BYTES:
            raise SizeError(f"{path} is larger than the {LARGEST_BYTES >> 20} MiB allowed")
        data = path.read_bytes()
    except OSError as error:
        raise SettingError(f"cannot read {path}: {error.strerror}") from None
    encoding = next((name for name, marks in _MARKS.items() if data.startswith(marks)), "utf-8-sig")
    text = data.decode(encoding, errors="replace")
    if "\0" in text:
        raise SettingError(f"{path} is not text in an encoding that we know; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _hint(text: str, error: ValueError) -> str:
    place = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1][:1000]
    if _UNREADABLE in line:
        return "; save the file in the UTF-8 encoding"
    return next((f"; {hint}" for pattern, hint in _HINTS.items() if re.search(pattern, line)), "")
