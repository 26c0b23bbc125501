"""Carries out orders one after another, on this machine."""

import itertools
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

from sso.study.sweep.fingerprints import own_sources
from sso.study.sweep.orders import CardLostError, Order, carry_out, compile_ahead

CRASHED = "the process that ran it crashed, as when CUDA C goes beyond an array"

_COMPILED_TOGETHER = 512  # orders
_MOST_INSTANCES_HELD = 4
_SECONDS_TO_SAVE = 20

Answer = TypeVar("Answer")


def run_here(orders: Iterable[Order]) -> Generator[tuple[Order, bytes], None, None]:
    """A user's own CUDA C runs in a child process, so that a crash fails only its cell."""
    child, orders = _Child(), iter(orders)
    try:
        while part := _next_part(orders):
            apart = child.started or any(own_sources(order.call) for order in part)
            try:
                errors = child.call(compile_ahead, [order.call for order in part], apart)
            except BrokenExecutor:
                errors = [None] * len(part)
            for order, error in zip(part, errors, strict=True):
                try:
                    line = order.failure(error) if error else child.call(carry_out, order, apart)
                except BrokenExecutor:
                    line = order.failure(CRASHED)
                except CardLostError as lost:
                    line, apart = order.failure(str(lost)), True
                    child.stop()
                yield order, line
    finally:
        child.stop()


def _next_part(orders: Iterator[Order]) -> list[Order]:
    part, instances = [], set()
    for order in itertools.islice(orders, _COMPILED_TOGETHER):
        part.append(order)
        instances.add(id(order.call.get("problem")))
        if len(instances) == _MOST_INSTANCES_HELD:
            break
    return part


class _Child:
    """It starts when it is first needed, and again after a crash."""

    started = False
    _pool: Any = None

    def call(self, function: Callable[[Any], Answer], argument: Any, apart: bool) -> Answer:
        import cloudpickle

        try:
            pickled = cloudpickle.dumps(argument) if apart else None
        except (TypeError, ValueError, RuntimeError, pickle.PicklingError):
            pickled = None  # such as a back end object, which belongs to this process
        if pickled is None:
            return function(argument)
        if self._pool is None:
            self._start()
        future = self._pool.submit(_call_with, function, pickled)
        try:
            answer: Answer = future.result()
        except BrokenExecutor:
            self.stop()
            raise
        except KeyboardInterrupt:
            with suppress(ProcessLookupError):
                os.kill(self._process, signal.SIGTERM)  # it saves its checkpoint, if it has one
            wait([future], _SECONDS_TO_SAVE)
            raise
        return answer

    def stop(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(kill_workers=True)

    def _start(self) -> None:
        import loky

        self.started = True
        self._pool = loky.ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),))
        self._process = self._pool.submit(os.getpid).result()


def _call_with(function: Callable[[Any], Answer], pickled: bytes) -> Answer:
    return function(pickle.loads(pickled))


def _serve(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()
