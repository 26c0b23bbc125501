"""What the checkpoints of all searches share: whose a file is, and when it is written."""

import hashlib
import os
import time
import warnings
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from sso.archive import Arrays, read_archive, write_archive
from sso.checks import positive_number
from sso.errors import CheckpointError, SettingError, SettingTypeError
from sso.files import check_writable

DEFAULT_SECONDS = 60.0
FOREIGN = "it is from another problem, as"

_DIGEST_PREFIX = "sha256:"

Saved = TypeVar("Saved")


class CheckpointFile(ABC, Generic[Saved]):
    """It reads the file, if there is one, when it is made."""

    format: ClassVar[str]
    version: ClassVar[int]
    function: ClassVar[str]  # that writes this format

    def __init__(self, path: str | os.PathLike[str], every: float) -> None:
        if not isinstance(path, str | os.PathLike):
            raise SettingTypeError(f"checkpoint must be the path of a file, not {path!r}")
        self.path = Path(path).absolute()  # the objective may change the working folder
        self._every = positive_number("checkpoint_every", every, zero_too=True)
        if self.path.exists() and not self.path.is_file():
            raise SettingError(f"the checkpoint {self.path} is not a file")
        self._header: dict[str, Any] = {}
        self._arrays: Arrays = {}
        if self.path.exists():
            self._header, self._arrays = read_archive(self.path)
            self._check_format()
        check_writable(self.path)
        self._saved = self._header.get("generation")

    @property
    def seed(self) -> int | None:
        return self._header["identity"]["seed"] if self._header else None

    @abstractmethod
    def save(self, search: Saved) -> None: ...

    def save_if_due(self, search: Saved) -> None:
        if time.perf_counter() >= self._due:
            self.save(search)
            self._wait_again()

    def _wait_again(self) -> None:
        self._due = time.perf_counter() + self._every

    def _claim(self, identity: dict[str, Any]) -> None:
        """`identity` has plain values, in the order in which a difference is reported."""
        self._identity = identity
        if self._header:
            self._refuse_for(_other_identity(self._header["identity"], identity))

    def _write(self, generation: int, header: dict[str, Any], arrays: Arrays) -> None:
        common = {"format": self.format, "version": self.version, "identity": self._identity}
        try:
            write_archive(self.path, {**common, "generation": generation, **header}, arrays)
            self._saved = generation
        except OSError as error:
            # The run is worth more than its copy.
            message = f"cannot write the checkpoint {self.path}: {error.strerror}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def _refuse_for(self, reason: str | None) -> None:
        if reason:
            raise CheckpointError(f"cannot resume from {self.path}: {reason}")

    def _check_format(self) -> None:
        if self._header.get("format") != self.format:
            raise CheckpointError(f"{self.path} is no checkpoint of `{self.function}`")
        if self._header.get("version") != self.version:
            raise CheckpointError(
                f"{self.path} has format version {self._header.get('version')}, and this cuda-sso "
                f"reads version {self.version}; upgrade it"
            )


def digest_of(*values: Any) -> str:
    digest = hashlib.sha256()

    def add(value: Any) -> None:
        if isinstance(value, tuple | list):
            digest.update(f"[{len(value)}".encode())
            for item in value:
                add(item)
        elif isinstance(value, np.ndarray):
            digest.update(f"{value.dtype.str}{value.shape}".encode() + value.tobytes())
        else:
            digest.update(ascii(value).encode())

    add(values)
    return _DIGEST_PREFIX + digest.hexdigest()


def short_digest(*values: object) -> str:
    return digest_of(*values)[-16:]


def _other_identity(stored: dict[str, Any], identity: dict[str, Any]) -> str | None:
    for name, ours in identity.items():
        if (theirs := stored.get(name)) == ours:
            continue
        if _DIGEST_PREFIX in f"{theirs}{ours}":
            return f"{FOREIGN} it differs in its {name}"
        return f"{FOREIGN} its {name} is {theirs}, and this call's is {ours}"
    return None
