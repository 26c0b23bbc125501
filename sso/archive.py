"""The container of a checkpoint: a JSON header and plain arrays, with no pickle.

It is a NumPy .npz file. Its zip comment, the last 64 bytes, is the SHA-256 of all before it, so any
damage is found before anything is parsed.
"""

import hashlib
import json
import os
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sso.errors import CheckpointError
from sso.files import replacing

Arrays = dict[str, NDArray[Any]]

_HEADER = "header.json"
_DIGEST_BYTES = 64
_PIECE_BYTES = 2**20


def write_archive(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    with replacing(path) as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.comment = bytes(_DIGEST_BYTES)
            archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
        file.write(_digest_of_content(file))
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave the new name with no content


def read_archive(path: Path) -> tuple[dict[str, Any], Arrays]:
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK" or _digest_of_content(file) != file.read():
                raise ValueError("its checksum does not match")
            file.seek(0)
            with np.load(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            return dict(json.loads(arrays.pop(_HEADER))), arrays
    except OSError as error:
        raise CheckpointError(f"cannot read the checkpoint {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise CheckpointError(
            f"{path} is damaged, or is no checkpoint ({error}). Move it away to start afresh"
        ) from None


def _digest_of_content(file: BinaryIO) -> bytes:
    """Leaves the file at the place of the digest."""
    left = file.seek(0, os.SEEK_END) - _DIGEST_BYTES
    file.seek(0)
    digest = hashlib.sha256()
    for start in range(0, left, _PIECE_BYTES):
        digest.update(file.read(min(_PIECE_BYTES, left - start)))
    return digest.hexdigest().encode()
