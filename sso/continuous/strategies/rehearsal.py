"""The mistakes that a strategy can make with its team, and a trial on the host that finds them."""

import ctypes
import itertools
import threading
import weakref

import numpy as np

from sso.continuous.state import Signature
from sso.continuous.strategies.layout import Declared, arranged, ask_strategy, on_the_host
from sso.errors import SettingError
from sso.runtime.backend import Module

# A rehearsal takes a few milliseconds.
_REHEARSED_DIM, _REHEARSED_POP, _REHEARSED_GENERATIONS, _REHEARSED_BYTES = 32, 200, 10, 2**22

# In the order of StrategyAlarm in kernels/strategies/helpers/alarms.cuh.
_ALARMS = (
    "calls a loop, a sum or a sort within the function of another. Write a plain `for` there",
    "changes one of its numbers within a loop, so that its threads disagree. Use `sum`, or "
    "write to an array",
    "sets pop or parents outside 0 to most_pop. Define `largest_pop` to let it grow",
    "has an index or a count beyond the size of an array",
    "writes to an array outside a loop, where all threads would do so at once. Use `once`",
    "draws from the run's `rng` within a loop. Use `each_random`, which gives each index its own",
    "calls `vector` or `matrix` within a function. Declare the array as a member",
)

_rehearsed: "weakref.WeakSet[Module]" = weakref.WeakSet()
_rehearsing = threading.Lock()


class _Rehearsal(ctypes.Structure):
    """As in kernels/strategies/engine/rehearsal.cpp."""

    _fields_ = (
        ("answer", ctypes.POINTER(Declared)),
        *((name, ctypes.c_void_p) for name in ("offset", "memory", "alarms")),
        *((name, ctypes.c_int) for name in ("array_bytes", "generations", "checks_indices")),
    )


def alarms_of(path: str) -> tuple[str, ...]:
    return tuple(f"the strategy {path} {fault}" for fault in _ALARMS)


def rehearse(signature: Signature) -> None:
    """Refuses a strategy that does, in its first generations, what would be a race on a GPU."""
    module = on_the_host(signature, "double", False, rehearsing=True)
    if module in _rehearsed:
        return
    path, pop, parameters = signature.rule.path, signature.pop, signature.parameters
    dim = min(signature.dim, _REHEARSED_DIM)
    pop = min(pop, max(_REHEARSED_POP, ask_strategy(module, dim, pop, parameters).least_pop))
    answer = ask_strategy(module, dim, pop, parameters, most_pop=2 * max(pop, dim))
    layout = arranged(answer, path)
    if layout.numbers_at > _REHEARSED_BYTES:
        return
    offsets, alarms = np.array(layout.offsets, np.int32), np.zeros(len(_ALARMS), np.int32)
    memory = np.zeros(2 * layout.numbers_at, np.uint8)
    addresses = (each.ctypes.data for each in (offsets, memory, alarms))
    # A file may count on the sizes of the call.
    is_whole = (dim, pop) == (signature.dim, signature.pop)
    sizes = layout.numbers_at, _REHEARSED_GENERATIONS, is_whole
    with _rehearsing:
        module.launch("rehearse", 1, 1, _Rehearsal(ctypes.pointer(answer), *addresses, *sizes))
    if raised := list(itertools.compress(alarms_of(path), alarms)):
        raise SettingError("; ".join(raised))
    _rehearsed.add(module)
