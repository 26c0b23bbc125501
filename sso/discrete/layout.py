"""Where a job's arrays lie in its one buffer, and the mirror of kernels/search/job.cuh."""

import ctypes
import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sso.discrete.instance import MOST_ARRAYS, Instance

_ALIGNMENT = 256
_POINTERS = (
    *("data", "x0", "kept_x", "kept", "kept_tabu", "found", "walks", "best", "standings"),
    *("history", "rooms", "mailboxes", "answers"),
)
_INTEGERS = (
    *("n", "runs", "pop", "first_pop", "doubling", "x0_rows", "history_slots", "patience"),
    *("strategy", "tabu", "steps", "least_tenure", "most_tenure", "kick", "restart"),
    *("generation", "first_seat", "seats", "first_step", "end_step", "reporting"),
)


class Array(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


def raw_bytes(count: int) -> Array:
    return Array((count,), np.dtype(np.uint8))


def offsets_of(sizes: list[int]) -> list[int]:
    """Where each piece begins, and then the size of all."""
    offsets = [0]
    for size in sizes:
        offsets.append(offsets[-1] + size + -size % _ALIGNMENT)
    return offsets


def data_offsets(instance: Instance) -> list[int]:
    return offsets_of([array.nbytes for array in instance.arrays])


def kept_dtype(cost: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype([("cost", cost), ("record", cost), ("idle", np.int64)])


def walk_dtype(cost: np.dtype[Any]) -> np.dtype[Any]:
    costs = [(name, cost) for name in ("cost", "best", "record", "mate_cost")]
    flags = [(name, np.int32) for name in ("begun", "is_fresh", "is_stuck", "is_over")]
    return np.dtype([*costs, ("evaluations", np.int64), *flags])


def standing_dtype(cost: np.dtype[Any]) -> np.dtype[Any]:
    counts = [(name, np.int32) for name in ("generation", "improved_at", "all_stuck", "ending")]
    return np.dtype([("best", cost), ("evaluations", np.int64), *counts])


class _ArrayStruct(ctypes.Structure):
    _fields_ = (("offset", ctypes.c_uint64), ("rows", ctypes.c_int32), ("columns", ctypes.c_int32))


@cache
def job_struct(cost: np.dtype[Any]) -> type[ctypes.Structure]:
    c_cost = ctypes.c_int64 if cost.kind == "i" else ctypes.c_double

    class JobStruct(ctypes.Structure):
        _fields_ = (
            *((name, ctypes.c_uint64) for name in _POINTERS),
            ("arrays", _ArrayStruct * MOST_ARRAYS),
            *((name, ctypes.c_uint64) for name in ("data_bytes", "room_bytes", "seed")),
            ("max_evals", ctypes.c_int64),
            ("crossover", ctypes.c_double),
            ("target", c_cost),
            ("floor", c_cost),
            ("lower", ctypes.c_double),
            ("upper", ctypes.c_double),
            ("first_run", ctypes.c_uint32),
            *((name, ctypes.c_int32) for name in _INTEGERS),
        )

    return JobStruct


def arguments_of(
    instance: Instance, struct: type[ctypes.Structure] | None = None
) -> ctypes.Structure:
    """With all that the instance decides, but no address."""
    space, (*offsets, size) = instance.space, data_offsets(instance)
    job = (struct or job_struct(instance.cost))(n=space.n, lower=space.lower, upper=space.upper)
    job.data_bytes = size
    for k, (offset, array) in enumerate(zip(offsets, instance.arrays, strict=True)):
        job.arrays[k] = (offset, *_rows_and_columns(array))
    return job


def _rows_and_columns(array: NDArray[Any]) -> tuple[int, int]:
    return (array.shape[0], math.prod(array.shape[1:])) if array.ndim else (1, 1)
