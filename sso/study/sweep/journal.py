"""A journal: a file of JSON lines that only grows. docs/sweep.md gives the format."""

import base64
import io
import json
import os
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sso.errors import StudyError

FORMAT, VERSION = "cuda-sso study", 1

OF_EACH_RUN = ("fun", "nfev", "nit", "evals_to_target", "violation", "stopped_by")

Fields = dict[str, Any]

_PREFIX_BYTES = len(b'{"crc": "01234567", ')
_PACKED = b', "packed": '
_SECONDS_BETWEEN_SYNCS = 1.0


class Line(NamedTuple):
    offset: int
    size: int
    head_size: int  # of the part before its arrays
    fields: Fields | None  # without the arrays; None if the line is damaged


def encode(fields: Fields, arrays: dict[str, NDArray[Any]] | None = None) -> bytes:
    packed = {name: _packed(array) for name, array in (arrays or {}).items()}
    content = json.dumps({**fields, "packed": packed})[1:].encode()
    return _prefix(content) + content + b"\n"


def head_of(line: bytes) -> Fields:
    return dict(json.loads(line[: line.rfind(_PACKED)] + b"}"))


def arrays_of(line: bytes) -> dict[str, NDArray[Any]]:
    return {name: _unpacked(each) for name, each in json.loads(line)["packed"].items()}


def read_lines(path: Path, offset: int = 0) -> Iterator[Line]:
    """A last line with no end is still being written, or was cut short, so it is left out."""
    try:
        with path.open("rb") as file:
            file.seek(offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                content = line[_PREFIX_BYTES:].rstrip(b"\r\n")
                is_whole = line.startswith(_prefix(content))
                head_size = line.rfind(_PACKED) + len(_PACKED)
                yield Line(offset, len(line), head_size, head_of(line) if is_whole else None)
                offset += len(line)
    except OSError as error:
        raise StudyError(f"cannot read {path}: {error.strerror}") from None


def check_version(fields: Fields, path: Path) -> None:
    if fields.get("format") != FORMAT:
        raise StudyError(f"{path} is not part of a study; choose another folder")
    if fields.get("version") != VERSION:
        raise StudyError(
            f"{path} has format version {fields.get('version')}, and this cuda-sso reads version "
            f"{VERSION}; upgrade it"
        )


class Journal:
    """A line outlives the process once it is written, and a power cut a second later."""

    def __init__(self, path: Path, opening: Fields) -> None:
        self.path = path
        self._file: io.FileIO | None = None
        self._opening = encode({"format": FORMAT, "version": VERSION, **opening})
        self._synced = time.monotonic()

    def close(self) -> None:
        if self._file is not None:
            with self._file:
                try:
                    os.fsync(self._file.fileno())
                except OSError as error:
                    raise self._cannot_write(error) from None

    def append(self, line: bytes) -> None:
        try:
            if self._file is None:
                self._file = self.path.open("a+b", buffering=0)
                self._file.truncate(_end_of_last_line(self.path))
                line = self._opening + line
            left = memoryview(line)
            while left:
                left = left[self._file.write(left) :]
            if time.monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            raise self._cannot_write(error) from None

    def _cannot_write(self, error: OSError) -> StudyError:
        return StudyError(
            f"cannot write {self.path}: {error.strerror}. Finished cells are kept; make room, and "
            "the same command goes on"
        )


def _end_of_last_line(path: Path) -> int:
    with path.open("rb") as file:
        end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - 2**16))
            if (found := file.read(end - start).rfind(b"\n")) >= 0:
                return start + found + 1
            end = start
    return 0


def _prefix(content: bytes) -> bytes:
    return b'{"crc": "%08x", ' % zlib.crc32(content)


def _packed(array: NDArray[Any]) -> Fields:
    data = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
    return {"dtype": array.dtype.str, "shape": array.shape, "data": data}


def _unpacked(packed: Fields) -> NDArray[Any]:
    data = bytearray(zlib.decompress(base64.b64decode(packed["data"])))
    return np.frombuffer(data, packed["dtype"]).reshape(packed["shape"])
