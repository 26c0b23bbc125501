"""Carries out orders one after another, on this machine."""

import itertools
import os
import pickle
import signal
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any

from sso.errors import SsoError
from sso.study.sweep.fingerprints import own_sources
from sso.study.sweep.orders import CardLostError, Order, carry_out, compile_ahead

CRASHED = "the process that ran it crashed, as when CUDA C goes beyond an array"

_COMPILED_TOGETHER = 512  # orders
_MOST_INSTANCES_HELD = 4
_SECONDS_TO_SAVE = 20


def run_here(orders: Iterable[Order]) -> Generator[tuple[Order, bytes], None, None]:
    """A user's own CUDA C runs in a child process, so that a crash fails only its cell."""
    child, orders, apart = _Child(), iter(orders), False
    try:
        while part := _next_part(orders):
            apart = apart or any(own_sources(order.call) for order in part)
            while part:
                done = 0
                try:
                    for line in child.lines_of(part) if apart else _lines_of(part):
                        yield part[done], line
                        done += 1
                except (CardLostError, _CrashError) as error:
                    child.stop()
                    yield part[done], part[done].failure(str(error))
                    done, apart = done + 1, True
                part = part[done:]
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


def _lines_of(orders: Sequence[Order]) -> Iterator[bytes]:
    errors = compile_ahead([order.call for order in orders])
    for order, error in zip(orders, errors, strict=True):
        yield order.failure(error) if error else carry_out(order)


class _CrashError(Exception):
    pass


class _Child:
    """It starts when it is first needed, and again after a crash."""

    _process: Any = None

    def lines_of(self, orders: Sequence[Order]) -> Iterator[bytes]:
        import cloudpickle

        try:
            pickled = cloudpickle.dumps(orders)
        except (TypeError, ValueError, RuntimeError, pickle.PicklingError):
            # Such as a back end object, which belongs to this process.
            yield from _lines_of(orders)
            return
        if self._process is None:
            self._start()
        try:
            self._pipe.send_bytes(pickled)
            for _ in orders:
                if isinstance(answer := self._pipe.recv(), Exception):
                    raise answer
                yield answer
        except (EOFError, ConnectionError):
            raise _CrashError(CRASHED) from None

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            self._pipe.close()
            process.terminate()  # it saves its checkpoint, if it has one
            process.join(_SECONDS_TO_SAVE)
            if process.is_alive():
                os.kill(process.pid, signal.SIGKILL)

    def _start(self) -> None:
        # Unlike multiprocessing, loky does not run the user's script again.
        from loky.backend import get_context

        context = get_context("loky")
        self._pipe, other_end = context.Pipe()
        with other_end:
            process = context.Process(target=_serve, args=(other_end, os.getpid()))
            process.start()
            self._process = process


def _serve(pipe: Any, parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        while True:
            try:
                for line in _lines_of(pickle.loads(pipe.recv_bytes())):
                    pipe.send(line)
            except (SsoError, CardLostError) as error:
                pipe.send(error)
    except (EOFError, ConnectionError):
        os._exit(0)  # a broken CUDA context would fill the terminal at a usual exit
