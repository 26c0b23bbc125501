"""Runs work items one after another on this machine. Each gives one line of a journal."""

import itertools
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sso.errors import BackendError, SsoError, StudyError
from sso.result import Result, plain
from sso.runtime.choose import choose_backend
from sso.study.sweep.calls import Call, compile_ahead
from sso.study.sweep.factors import FUNCTIONS
from sso.study.sweep.fingerprints import (
    changed,
    changes_in_words,
    compiled_code,
    own_sources,
    source_digests,
    source_files,
)
from sso.study.sweep.journal import OF_EACH_RUN, Digests, Entry, Fields, entry_of

_LONGEST_ERROR = 2000
_OF_THE_CALL = ("backend", "device", "engine", "form", "dtype", "maximize", "seconds")
_ARRAYS = ("run_x", "history", "history_generations")

CRASHED = "the process that ran it crashed, as when CUDA C goes beyond an array"

_COMPILED_TOGETHER = 512  # items
_MOST_INSTANCES_HELD = 4
_SECONDS_TO_SAVE = 20


class WorkItem(NamedTuple):
    """Some runs of one cell, which any process can compute."""

    call: Call
    fields: Fields  # with which its line begins
    code: Digests  # as the sweep found it when it began

    def failure(self, cause: str) -> Entry:
        return entry_of(self.fields | {"error": cause[:_LONGEST_ERROR]}, {})


Entries = Generator[tuple[WorkItem, Entry], None, None]
Run = Callable[[Iterable[WorkItem]], Entries]  # on this machine or on a cluster, in any order


class GpuLostError(Exception):
    """A kernel has broken this process's CUDA context, so no later cell could run in it."""


def run_item(item: WorkItem) -> Entry:
    try:
        result = FUNCTIONS[item.call.subject](**item.call.keywords, progress=False)
    except (Exception, SystemExit) as error:  # a user's function may raise anything
        cause = str(error) if isinstance(error, SsoError) else f"{type(error).__name__}: {error}"
        if _gpu_is_lost(item.call):
            raise GpuLostError(cause) from None
        return item.failure(cause)
    result.uninterrupted()
    arrays = {name: result[name] for name in _ARRAYS}
    return entry_of(item.fields | _findings(result), _unchanged_code(item), arrays)


def _unchanged_code(item: WorkItem) -> Digests:
    """A back end takes up an edit at once, and a worker has an installation of its own."""
    code = compiled_code()
    in_code = changed(code, item.code)
    in_sources = changed(item.fields["sources"], source_digests(item.call))
    if in_code or in_sources:
        raise StudyError(
            f"{changes_in_words(in_code, in_sources, source_files(item.call))} since the sweep "
            "began, or a worker has another version. Finished cells are kept; undo that, and the "
            "same command goes on"
        )
    return code


def _findings(result: Result) -> Fields:
    each_run = {"violation": np.zeros(len(result.run_fun))}
    each_run |= {name: result[f"run_{name}"] for name in OF_EACH_RUN if f"run_{name}" in result}
    return {
        **{name: plain(result.get(name)) for name in _OF_THE_CALL},
        "algorithm": plain(result.algorithm),
        # Unlike `plain`, these keep NaN and the infinities apart.
        **{name: np.asarray(values).tolist() for name, values in each_run.items()},
    }


def _gpu_is_lost(call: Call) -> bool:
    if not call.may_use_gpu:
        return False
    try:
        backend = choose_backend(call.get("backend"))
    except BackendError:
        return False
    try:
        with backend.active():
            backend.synchronize()
    except Exception:
        return True
    return False


class LocalRunner:
    """A user's own CUDA C runs in a child process, so that a crash fails only its cell."""

    def __init__(self) -> None:
        self._child, self._in_child = _Child(), False

    def close(self) -> None:
        self._child.stop()

    def run(self, items: Iterable[WorkItem]) -> Entries:
        items = iter(items)
        try:
            while part := _next_part(items):
                self._in_child |= any(own_sources(item.call) for item in part)
                yield from self._run_part(part)
        except BaseException:
            self._child.stop()  # it would go on with items that nobody waits for
            raise

    def _run_part(self, part: list[WorkItem]) -> Entries:
        while part:
            done = 0
            try:
                for entry in self._child.run(part) if self._in_child else _run_in_turn(part):
                    yield part[done], entry
                    done += 1
            except (GpuLostError, _CrashError) as error:
                self._child.stop()
                yield part[done], part[done].failure(str(error))
                done, self._in_child = done + 1, True
            part = part[done:]


def _next_part(items: Iterator[WorkItem]) -> list[WorkItem]:
    part, instances = [], set()
    for item in itertools.islice(items, _COMPILED_TOGETHER):
        part.append(item)
        instances.add(id(item.call.get("problem")))
        if len(instances) == _MOST_INSTANCES_HELD:
            break
    return part


def _run_in_turn(items: Sequence[WorkItem]) -> Iterator[Entry]:
    errors = compile_ahead([item.call for item in items])
    for item, error in zip(items, errors, strict=True):
        yield item.failure(error) if error else run_item(item)


class _CrashError(Exception):
    pass


class _Child:
    """It starts when it is first needed, and again after a crash."""

    _process: Any = None

    def run(self, items: Sequence[WorkItem]) -> Iterator[Entry]:
        import cloudpickle

        try:
            pickled = cloudpickle.dumps(items)
        except (TypeError, ValueError, RuntimeError, pickle.PicklingError):
            # Such as a back end object, which belongs to this process.
            yield from _run_in_turn(items)
            return
        if self._process is None:
            self._start()
        try:
            self._pipe.send_bytes(pickled)
            for _ in items:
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
                for entry in _run_in_turn(pickle.loads(pipe.recv_bytes())):
                    pipe.send(entry)
            except (SsoError, GpuLostError) as error:
                pipe.send(error)
    except (EOFError, ConnectionError):
        os._exit(0)  # a broken CUDA context would fill the terminal at a usual exit
