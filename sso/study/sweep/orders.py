"""An order: some runs of one cell. Carrying it out, in any process, gives a journal's line."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sso.continuous.devices import choose_devices
from sso.continuous.job import Job, make_job
from sso.continuous.tuner import tuner_for
from sso.errors import BackendError, CompileError, SsoError, StudyError
from sso.result import Result, plain
from sso.runtime.backend import Backend
from sso.runtime.choose import choose_backend
from sso.runtime.host import usable_threads
from sso.study.sweep.calls import Call, swarming_of
from sso.study.sweep.changes import changed_source
from sso.study.sweep.fingerprints import Digests, changed_file, engine_digests, source_digests
from sso.study.sweep.journal import OF_EACH_RUN, Fields, encode, head_of
from sso.study.sweep.keywords import FUNCTIONS

_LONGEST_ERROR = 2000
_OF_THE_CALL = ("backend", "device", "engine", "form", "dtype", "maximize", "seconds")
_ARRAYS = ("run_x", "history", "history_generations")


class Order(NamedTuple):
    call: Call
    fields: Fields  # with which its line begins
    engines: Digests  # as the sweep found them

    def failure(self, cause: str) -> bytes:
        return encode(self.fields | {"error": cause[:_LONGEST_ERROR]})


class CardLostError(Exception):
    """A kernel has broken this process's CUDA context, so no later cell could run in it."""


def carry_out(order: Order) -> bytes:
    try:
        result = FUNCTIONS[order.call.subject](**order.call.keywords, progress=False)
    except (Exception, SystemExit) as error:  # a user's function may raise anything
        cause = str(error) if isinstance(error, SsoError) else f"{type(error).__name__}: {error}"
        if _card_is_lost(order.call):
            raise CardLostError(cause) from None
        return order.failure(cause)
    result.uninterrupted()
    _check_code(order)
    return encode(order.fields | _findings(result), {name: result[name] for name in _ARRAYS})


def compile_ahead(calls: Sequence[Call]) -> list[str | None]:
    """Builds their kernels side by side. For each, gives the compiler's error if there is one."""
    builds: dict[Any, tuple[Job, Backend]] = {}
    keys: list[Any] = []
    for call in calls:
        keys.append(None)
        with contextlib.suppress(SsoError):  # the cell's own run will say so
            if call.subject == "objective":
                job, backend = _job_of(call)
                keys[-1] = job.recipe, backend
                builds.setdefault(keys[-1], (job, backend))
    pool = ThreadPoolExecutor(usable_threads())
    try:
        errors = dict(zip(builds, pool.map(lambda b: _build(*b), builds.values()), strict=True))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return [errors.get(key) for key in keys]


def forget_checkpoint(order: Order, line: bytes) -> None:
    if isinstance(path := order.call.get("checkpoint"), Path) and "error" not in head_of(line):
        path.unlink(missing_ok=True)


def _job_of(call: Call) -> tuple[Job, Backend]:
    task, algorithm, swarms, wishes, stopping = swarming_of(call)
    counts = stopping.generations, call.get("runs"), call.get("first_run")
    asked = call.get("backend"), call.get("threads")
    backend = choose_devices(task, algorithm, swarms, wishes, counts, *asked).main
    return make_job(task.problem, algorithm, backend.hardware, wishes, *counts, swarms), backend


def _build(job: Job, backend: Backend) -> str | None:
    try:
        with backend.active():
            backend.load(tuner_for(job, backend).fit(job, backend).recipe)
    except SsoError as error:
        return str(error) if isinstance(error, CompileError) else None
    return None


def _check_code(order: Order) -> None:
    """A back end takes up an edit at once, and a worker has an installation of its own."""
    name = changed_file(order.engines, engine_digests(order.call.subject))
    expected, found = order.fields["sources"], source_digests(order.call)
    if name or expected != found:
        cause = f"the kernel {name} has changed" if name else changed_source(expected, found)
        raise StudyError(
            f"{cause} since the sweep began, or a worker has another version of it. Finished "
            "cells are kept; undo that, and the same command goes on"
        )


def _findings(result: Result) -> Fields:
    each_run = {"violation": np.zeros(len(result.run_fun))}
    each_run |= {name: result[f"run_{name}"] for name in OF_EACH_RUN if f"run_{name}" in result}
    return {
        **{name: plain(result.get(name)) for name in _OF_THE_CALL},
        "algorithm": plain(result.algorithm),
        # Unlike `plain`, these keep NaN and the infinities apart.
        **{name: np.asarray(values).tolist() for name, values in each_run.items()},
    }


def _card_is_lost(call: Call) -> bool:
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
