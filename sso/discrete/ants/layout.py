"""The mirror of kernels/ants/colony.cuh."""

import ctypes
from functools import cache
from typing import Any

import numpy as np

from sso.discrete.layout import job_struct

RENEW, RESET = 0, 3  # of `Laying`

_POINTERS = ("ants", "nests", "leaders", "elites", "trails", "votes", "ways")
_SHARES = ("evaporation", "loyalty", "least_trail")
_INTEGERS = (
    *("trail_count", "squad", "squads", "candidates", "independent", "atomic"),
    *("sequence", "parts", "starts_only"),
)
_COUNTS = [("scans", np.int64), ("turns", np.int64)]


def ant_dtype(cost: np.dtype[Any]) -> np.dtype[Any]:
    progress = ("word", "begun", "is_over", "cursor", "stage", "barren")
    return np.dtype([("cost", cost), *_COUNTS, *((name, np.int32) for name in progress)])


def nest_dtype(cost: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype([("leader", cost), *_COUNTS, ("led_at", np.int32), ("laying", np.int32)])


@cache
def colony_struct(cost: np.dtype[Any]) -> type[ctypes.Structure]:
    fields = (
        *((name, ctypes.c_uint64) for name in _POINTERS),
        ("stint", ctypes.c_int64),
        *((name, ctypes.c_float) for name in _SHARES),
        *((name, ctypes.c_int32) for name in _INTEGERS),
    )
    return type("ColonyStruct", (job_struct(cost),), {"_fields_": fields})
