"""Carries out orders on a Dask cluster."""

import itertools
import os
import queue
import signal
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from sso.errors import SsoError, StudyError, StudyWarning
from sso.study.sweep.local import CRASHED
from sso.study.sweep.orders import CardLostError, Order, carry_out
from sso.study.sweep.parcels import Parcel, pack, unpack
from sso.study.sweep.workers import import_distributed

_SECONDS_FOR_A_TASK = 0.25  # Dask's own cost is a few milliseconds
_MOST_ORDERS_IN_A_TASK = 128
_TASKS_FOR_A_THREAD = 2
_SECONDS_BETWEEN_LOOKS = 1.0
_PATIENCE_SECONDS = 10


def run_on(client: Any, orders: Iterable[Order]) -> Iterator[tuple[Order, bytes]]:
    """Dask runs a lost worker's tasks again. Those that workers keep dying of end up alone."""
    suspects: list[Order] = []
    yield from _Dispatcher(client, suspects).run(iter(orders))
    for order in suspects:
        guilty: list[Order] = []
        yield from _Dispatcher(client, guilty).run(iter([order]))
        if guilty:
            yield order, order.failure(CRASHED)


class _Dispatcher:
    """It keeps only a few tasks ahead of the workers, so the scheduler never holds the study."""

    def __init__(self, client: Any, suspects: list[Order]) -> None:
        self._client, self._suspects = client, suspects
        self._sent: dict[Any, list[Order]] = {}
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._recent_seconds: deque[float] = deque(maxlen=8)  # for an order
        self._size, self._threads = 1, 0
        self._looked, self._idle_since = -_SECONDS_BETWEEN_LOOKS, time.monotonic()

    def run(self, orders: Iterator[Order]) -> Iterator[tuple[Order, bytes]]:
        while True:
            self._look_at_workers()
            while len(self._sent) < _TASKS_FOR_A_THREAD * max(1, self._threads):
                if not (part := list(itertools.islice(orders, self._size))):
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

    def _collect(self, future: Any, part: list[Order]) -> Iterator[tuple[Order, bytes]]:
        try:
            lines, seconds = future.result()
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
        self._size = max(1, min(fitting, 2 * self._size, _MOST_ORDERS_IN_A_TASK))
        yield from zip(part, lines, strict=True)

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


def _work_through(parcel: Parcel) -> tuple[list[bytes], float]:
    started = time.perf_counter()
    try:
        lines = [carry_out(order) for order in unpack(parcel)]
    except CardLostError:
        os.kill(os.getpid(), signal.SIGKILL)  # only a new process can use the card again
    return lines, time.perf_counter() - started


def _cluster_failed(error: BaseException) -> StudyError:
    return StudyError(
        f"the cluster failed ({type(error).__name__}: {error}). Its scheduler must be running, and "
        "each worker needs this cuda-sso. Finished cells are kept, and the same command goes on"
    )
