"""Runs work items on a Dask cluster: the user's own, or one that is started on this machine."""

import io
import itertools
import logging
import os
import pickle
import queue
import signal
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from sso.checkpoint import short_digest
from sso.errors import SettingError, SsoError, StudyError, StudyWarning
from sso.files import write_whole
from sso.runtime import cache as compile_cache
from sso.runtime.host import usable_threads
from sso.runtime.render import files_of
from sso.runtime.sources import KERNELS
from sso.study.sweep.execute import CRASHED, Entries, GpuLostError, WorkItem, run_item
from sso.study.sweep.fingerprints import is_shipped, own_sources
from sso.study.sweep.journal import Entry

_SECONDS_FOR_A_TASK = 0.25  # Dask's own cost is a few milliseconds
_MOST_ITEMS_IN_A_TASK = 128
_TASKS_FOR_A_THREAD = 2
_SECONDS_BETWEEN_LOOKS = 1.0
_PATIENCE_SECONDS = 10


_LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
_SECONDS_TO_CONNECT = 15
_OUR_CLUSTER = {
    "distributed.worker.daemon": False,  # a Python function may have workers of its own
    "distributed.worker.multiprocessing-method": "spawn",  # CUDA does not survive fork
    # Dask would give up for good on a worker that is restarting 15 s after an earlier crash.
    "distributed.deploy.lost-worker-timeout": "3650 days",
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.admin.low-level-log-length": 10,
}


class Payload(NamedTuple):
    """Pickled items with the files that they name, for a worker that shares no file system."""

    items: bytes
    files: dict[str, str]  # the text at each absolute path
    shipped: dict[str, str]  # the package's own files that those include, by their place in it


def run_on(client: Any, items: Iterable[WorkItem]) -> Entries:
    """Dask runs a lost worker's tasks again. An item that keeps killing workers runs alone."""
    suspects: list[WorkItem] = []
    yield from _Dispatcher(client, suspects).run(iter(items))
    for item in suspects:
        crashed: list[WorkItem] = []
        yield from _Dispatcher(client, crashed).run(iter([item]))
        if crashed:
            yield item, item.failure(CRASHED)


class _Dispatcher:
    """It keeps only a few tasks ahead of the workers, so the scheduler never holds the study."""

    def __init__(self, client: Any, suspects: list[WorkItem]) -> None:
        self._client, self._suspects = client, suspects
        self._sent: dict[Any, list[WorkItem]] = {}
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._recent_seconds: deque[float] = deque(maxlen=8)  # for an item
        self._size, self._threads = 1, 0
        self._looked, self._idle_since = -_SECONDS_BETWEEN_LOOKS, time.monotonic()

    def run(self, items: Iterator[WorkItem]) -> Entries:
        while True:
            self._look_at_workers()
            while len(self._sent) < _TASKS_FOR_A_THREAD * max(1, self._threads):
                if not (part := list(itertools.islice(items, self._size))):
                    break
                future = self._client.submit(_work_through, pack(part), pure=False)
                self._sent[future] = part
                future.add_done_callback(self._finished.put)
            if not self._sent:
                return
            try:
                future = self._finished.get(timeout=_SECONDS_BETWEEN_LOOKS)
            except queue.Empty:
                continue
            yield from self._collect(future, self._sent.pop(future))

    def _collect(self, future: Any, part: list[WorkItem]) -> Entries:
        try:
            entries, seconds = future.result()
        except import_distributed().KilledWorker:
            self._suspects.extend(part)
            return
        except SsoError:
            raise
        except (Exception, CancelledError) as error:
            raise _cluster_failed(error) from None
        finally:
            future.release()
        self._recent_seconds.append(seconds / len(part))
        fitting = int(_SECONDS_FOR_A_TASK / max(*self._recent_seconds, 1e-6))
        self._size = max(1, min(fitting, 2 * self._size, _MOST_ITEMS_IN_A_TASK))
        yield from zip(part, entries, strict=True)

    def _look_at_workers(self) -> None:
        if (now := time.monotonic()) - self._looked < _SECONDS_BETWEEN_LOOKS:
            return
        try:
            self._threads, self._looked = sum(self._client.nthreads().values()), now
        except Exception as error:
            raise _cluster_failed(error) from None
        if self._threads:
            self._idle_since = now
        elif now - self._idle_since > _PATIENCE_SECONDS:
            warnings.warn("the cluster has no workers; waiting for one", StudyWarning, stacklevel=2)
            self._idle_since = float("inf")


def _work_through(payload: Payload) -> tuple[list[Entry], float]:
    started = time.perf_counter()
    try:
        entries = [run_item(item) for item in unpack(payload)]
    except GpuLostError:
        os.kill(os.getpid(), signal.SIGKILL)  # only a new process can use the GPU again
    return entries, time.perf_counter() - started


def _cluster_failed(error: BaseException) -> StudyError:
    return StudyError(
        f"the cluster failed ({type(error).__name__}: {error}). Its scheduler must be running, and "
        "each worker needs this cuda-sso. Finished cells are kept, and the same command goes on"
    )


def pack(items: Sequence[WorkItem]) -> Payload:
    sources = {source for item in items for source in own_sources(item.call)}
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
        (Packer if files else cloudpickle.Pickler)(pickled).dump(list(items))
    except (TypeError, ValueError, RuntimeError, pickle.PicklingError) as error:
        raise SettingError(f"the study cannot be sent to workers: {error}") from None
    own = {path: text for path, text in files.items() if path not in shipped}
    return Payload(pickled.getvalue(), own, shipped)


def unpack(payload: Payload) -> list[WorkItem]:
    """Each file lies at its whole path within a folder, so that it finds what it includes."""
    stubs = {path: f'#include "{KERNELS / place}"\n' for path, place in payload.shipped.items()}
    files = payload.files | stubs
    root = _copy_of(tuple(sorted(files.items()))) if files else ""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, reference: Any) -> str | Path:
            path, is_path = reference
            moved = root + os.fsdecode(path)
            return Path(moved) if is_path else moved

    return list(Unpacker(io.BytesIO(payload.items)).load())


@contextmanager
def pickled_by_value(modules: Iterable[ModuleType]) -> Iterator[None]:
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


def import_distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise SettingError(
            "workers and a scheduler need Dask; run: pip install distributed"
        ) from None
    return distributed


def worker_environments(count: int, gpus: int) -> list[dict[str, str]]:
    """With `gpus`, each worker sees one of them. They share the threads that we may use."""
    if 0 < gpus < count:
        message = f"each worker takes a GPU, and there are {gpus}, so {count} workers are too many"
        warnings.warn(f"{message}; starting {gpus}", StudyWarning, stacklevel=2)
        count = gpus
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = (
        [name.strip() for name in visible.split(",")] if visible else list(map(str, range(gpus)))
    )
    threads = {"OMP_NUM_THREADS": str(max(1, usable_threads() // count))}
    return [threads | ({"CUDA_VISIBLE_DEVICES": names[k]} if gpus else {}) for k in range(count)]


@contextmanager
def joined_cluster(address: str) -> Iterator[Any]:
    distributed = import_distributed()
    log = logging.getLogger("distributed.client")
    usual_level = log.level
    log.setLevel(logging.CRITICAL)  # it would print tracebacks above our own message
    try:
        try:
            distributed.comm.get_address_host_port(address)  # a client would retry a bad one
            client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise SettingError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client:
            yield client
    finally:
        log.setLevel(usual_level)


@contextmanager
def local_cluster(environments: list[dict[str, str]]) -> Iterator[Any]:
    """Every port is on the loopback interface, since whoever reaches one can run code."""
    distributed = import_distributed()
    import dask

    before = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="sso-") as scratch, dask.config.set(_OUR_CLUSTER):
        options = _LOOPBACK | {"nthreads": 1, "memory_limit": 0, "local_directory": scratch}
        options["silence_logs"] = logging.CRITICAL
        workers = {
            number: {"cls": distributed.Nanny, "options": options | {"env": environment}}
            for number, environment in enumerate(environments)
        }
        scheduler = {"cls": distributed.Scheduler, "options": _LOOPBACK | {"port": 0}}
        try:
            with (
                distributed.SpecCluster(
                    workers, scheduler, silence_logs=logging.CRITICAL
                ) as cluster,
                distributed.Client(cluster, set_as_default=False) as client,
            ):
                try:
                    client.run(_ignore_ctrl_c)
                    yield client
                finally:
                    _end_workers(cluster)
        finally:
            # Dask leaves what it sets for its workers, such as OMP_NUM_THREADS=1.
            for name in os.environ.keys() - before.keys():
                del os.environ[name]
            os.environ.update(before)


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it is for the sweep's own process to handle


def _end_workers(cluster: Any) -> None:
    """Left to Dask, one that is in the middle of a cell would hold up the exit."""
    for nanny in cluster.workers.values():
        cluster.sync(nanny.close, timeout=1, reason="the sweep has ended")
