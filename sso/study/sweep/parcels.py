"""Packs orders with the files that they name, for a worker that shares no file system."""

import io
import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from sso.checkpoint import short_digest
from sso.errors import SettingError
from sso.files import write_whole
from sso.runtime import cache as compile_cache
from sso.runtime.render import files_of
from sso.runtime.sources import KERNELS
from sso.study.sweep.fingerprints import is_shipped, own_sources
from sso.study.sweep.orders import Order


class Parcel(NamedTuple):
    orders: bytes
    files: dict[str, str]  # the text at each absolute path
    shipped: dict[str, str]  # the package's own files that those include, by their place in it


def pack(orders: Sequence[Order]) -> Parcel:
    sources = {source for order in orders for source in own_sources(order.call)}
    files = {file.path: file.text for source in sources for file in files_of(source)}
    shipped = {path: os.path.relpath(path, KERNELS) for path in files if is_shipped(path)}

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> tuple[bytes, bool] | None:
            is_path = isinstance(value, Path)
            if (is_path or type(value) is str) and str(value) in files:
                return os.fsencode(str(value)), is_path
            return None

    pickled = io.BytesIO()
    try:
        (Packer if files else cloudpickle.Pickler)(pickled).dump(list(orders))
    except (TypeError, ValueError, RuntimeError, pickle.PicklingError) as error:
        raise SettingError(f"the study cannot be sent to workers: {error}") from None
    own = {path: text for path, text in files.items() if path not in shipped}
    return Parcel(pickled.getvalue(), own, shipped)


def unpack(parcel: Parcel) -> list[Order]:
    """Each file lies at its whole path within a folder, so that it finds what it includes."""
    stubs = {path: f'#include "{KERNELS / place}"\n' for path, place in parcel.shipped.items()}
    files = parcel.files | stubs
    root = _copy_of(tuple(sorted(files.items()))) if files else ""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, reference: Any) -> str | Path:
            path, is_path = reference
            moved = root + os.fsdecode(path)
            return Path(moved) if is_path else moved

    return list(Unpacker(io.BytesIO(parcel.orders)).load())


@contextmanager
def sent_whole(modules: Iterable[ModuleType]) -> Iterator[None]:
    """Within it, what these modules define is pickled with its code, and not by its name."""
    added = [m for m in modules if m.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in dict.fromkeys(added):
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in dict.fromkeys(added):
            cloudpickle.unregister_pickle_by_value(module)


@cache
def _copy_of(files: tuple[tuple[str, str], ...]) -> str:
    """The same files get the same folder, since a compile is cached under their paths too."""
    base = (
        Path(tempfile.mkdtemp()) if compile_cache.why_unwritable() else compile_cache.cache_folder()
    )
    root = str(base.absolute() / "sent" / short_digest(files))
    for path, text in files:
        copy = Path(root + path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        write_whole(copy, text.encode())
    return root
