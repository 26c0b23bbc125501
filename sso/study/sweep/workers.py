"""Connects to a Dask cluster, or starts one on this machine."""

import logging
import os
import signal
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sso.errors import SettingError, StudyWarning
from sso.runtime.host import usable_threads

MOST_WORKERS = 256

_LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
_SECONDS_TO_CONNECT = 15
_OUR_CLUSTER = {
    "distributed.worker.daemon": False,  # a Python function may have workers of its own
    "distributed.worker.multiprocessing-method": "spawn",  # CUDA does not survive fork
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.admin.low-level-log-length": 10,
}


def import_distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise SettingError(
            "workers and a scheduler need Dask; run: pip install distributed"
        ) from None
    return distributed


def worker_environments(count: int, cards: int) -> list[dict[str, str]]:
    """With `cards`, each worker sees one of them. They share the threads that we may use."""
    if 0 < cards < count:
        message = f"each worker takes a GPU, and there are {cards}, so {count} workers are too many"
        warnings.warn(f"{message}; starting {cards}", StudyWarning, stacklevel=2)
        count = cards
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = (
        [name.strip() for name in visible.split(",")] if visible else list(map(str, range(cards)))
    )
    threads = {"OMP_NUM_THREADS": str(max(1, usable_threads() // count))}
    return [threads | ({"CUDA_VISIBLE_DEVICES": names[k]} if cards else {}) for k in range(count)]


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
