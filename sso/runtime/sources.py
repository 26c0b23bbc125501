"""Finds and reads kernel files, and notices when one has changed."""

import os
import re
import stat
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import attrgetter
from pathlib import Path

from sso.errors import SettingError
from sso.files import read_text

LARGEST_FILE_BYTES = 16 * 2**20
SEARCH_VARIABLES = ("CXX", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH", "CPLUS_INCLUDE_PATH")
_TEXT_PATH = "<source>"

# Two edits within one tick of a file system's clock can leave the same stamp.
_CLOCK_TICK_NS = 2 * 10**9
_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)


def _shipped_folder(name: str) -> Path:
    """Inside the package when installed from a wheel, and beside it in a clone."""
    package = Path(__file__).resolve().parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


KERNELS = _shipped_folder("kernels")
TEMPLATES = _shipped_folder("templates")


@dataclass(frozen=True, eq=False)
class SourceFile:
    """One version of a file: `read_source` returns the same object until the text changes."""

    path: str
    text: str

    @cached_property
    def code(self) -> str:
        """The text with its comments blanked. Lines keep their numbers."""

        def blank(found: re.Match[str]) -> str:
            return found[0] if found[0].startswith('"') else re.sub(r"[^\n]", " ", found[0])

        return _COMMENT_OR_STRING.sub(blank, self.text)

    @property
    def reference(self) -> "str | SourceFile":
        """What a KernelSource holds: a file's path, so that edits are noticed, or else the text."""
        return self if self.path == _TEXT_PATH else self.path

    def is_current(self) -> bool:
        try:
            return read_source(self.path) is self
        except SettingError:
            return False


_Stamp = tuple[int, int, int, int]
_stamp_of = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")
_known: dict[str, tuple[_Stamp | None, SourceFile]] = {}
_known_lock = threading.Lock()
# Each `stat` gives up the GIL, so threads that check files together mostly wait to get it back.
_checking = threading.RLock()


def _unlock_in_child() -> None:
    global _known_lock, _checking
    _known_lock, _checking = threading.Lock(), threading.RLock()


os.register_at_fork(after_in_child=_unlock_in_child)


def working_folder() -> str:
    """Empty if it has been removed."""
    try:
        return os.getcwd()
    except OSError:
        return ""


def _place() -> list[str | None]:
    return [working_folder(), *map(os.environ.get, SEARCH_VARIABLES)]


class FileSet(tuple[SourceFile, ...]):
    """Versions of several files. Every warm call checks a set, so that costs only the `stat`s.

    A file at an `absent` path would be included. If the set is `placed`, the working folder and
    the compilers' search path decide which files belong to it.
    """

    def __new__(cls, files: Iterable[SourceFile], **conditions: object) -> "FileSet":
        return super().__new__(cls, files)

    def __init__(
        self, files: Iterable[SourceFile], *, absent: Iterable[str] = (), placed: bool = False
    ) -> None:
        self._paths = [os.fsencode(file.path) for file in self]
        self._stamps: list[_Stamp | None] = [None]
        self.absent = tuple(absent)
        self._place = _place() if placed else None
        if isinstance(files, FileSet):
            self.absent, self._place = (*self.absent, *files.absent), files._place or self._place

    @property
    def placed(self) -> bool:
        return self._place is not None

    def is_current(self) -> bool:
        with _checking:
            return self._is_current()

    def _is_current(self) -> bool:
        if self._place and (self._place != _place() or any(map(_exists, self.absent))):
            return False
        try:
            if list(map(_stamp_of, map(os.stat, self._paths))) == self._stamps:
                return True
        except OSError:
            return False
        if not all(file.is_current() for file in self):
            return False
        self._stamps = [_settled_stamp(file) for file in self]
        return True


def _exists(path: str) -> bool:
    return os.access(path, os.F_OK)  # quicker than a `stat` that fails


def _settled_stamp(file: SourceFile) -> _Stamp | None:
    stamp, latest = _known[file.path]
    return stamp if latest is file else None


def is_source_text(text: object) -> bool:
    """Whether a string is CUDA C, and not a name or a path."""
    return isinstance(text, str) and "{" in text and not text.endswith(".cu")


def is_source_path(text: object) -> bool:
    if isinstance(text, str):
        return not is_source_text(text) and (text.endswith(".cu") or os.sep in text)
    return isinstance(text, os.PathLike)


def load_source(source: str | os.PathLike[str]) -> SourceFile:
    """From CUDA C in a string, or from the path of a file."""
    if isinstance(source, str) and is_source_text(source):
        return _source_of_text(source)
    return read_source(os.path.abspath(source))


@lru_cache(maxsize=256)
def _source_of_text(text: str) -> SourceFile:
    data = text.encode(errors="replace")
    if len(data) > LARGEST_FILE_BYTES:
        raise SettingError(f"the source is larger than the {LARGEST_FILE_BYTES >> 20} MiB allowed")
    return SourceFile(_TEXT_PATH, _source_text(_TEXT_PATH, data))


def read_source(path: str) -> SourceFile:
    """Reads the file at an absolute path. An unchanged one costs a `stat`."""
    known_stamp, known = _known.get(path, (None, None))
    try:
        status = os.stat(path)
        stamp = _stamp_of(status)
        if known is not None and stamp == known_stamp:
            return known
        if not stat.S_ISREG(status.st_mode):
            raise SettingError(f"{path} is not a file")
        if status.st_size > LARGEST_FILE_BYTES:
            raise SettingError(f"{path} is larger than the {LARGEST_FILE_BYTES >> 20} MiB allowed")
        settled = abs(time.time_ns() - status.st_ctime_ns) > _CLOCK_TICK_NS
        text = _source_text(path, Path(path).read_bytes())
    except OSError as error:
        raise SettingError(f"cannot read {path}: {error.strerror}") from None
    if known is None or known.text != text:
        # Threads that read a file together must get one object, or each would build anew.
        known = _latest_version(path, text)
    _known[path] = (stamp if settled else None, known)
    return known


def _latest_version(path: str, text: str) -> SourceFile:
    with _known_lock:
        _, known = _known.get(path, (None, None))
        if known is None or known.text != text:
            known = SourceFile(path, text)
            _known[path] = (None, known)
        return known


def _source_text(path: str, data: bytes) -> str:
    text = read_text(data)
    if "\0" in text:
        raise SettingError(f"{path} is not a text file; save it as UTF-8")
    return text.replace("\N{NO-BREAK SPACE}", " ")
