"""Launches straight through the driver: PyCUDA has no cooperative ones, and its errors no code.

Everything here needs the card's context to be current.
"""

import ctypes
import threading
import weakref
from functools import cache

from sso.errors import BackendError, LaunchRefusedError

_MOST_DYNAMIC_SHARED_BYTES = 8

# Invalid value, out of resources, too large, not permitted, not supported, a cluster that cannot be
# placed. None harms the context.
_REFUSALS = (1, 701, 720, 800, 801, 912)


@cache
def _driver() -> ctypes.CDLL:
    library = ctypes.CDLL("libcuda.so.1")
    pointer = ctypes.c_void_p
    library.cuLaunchCooperativeKernel.argtypes = (pointer, *[ctypes.c_uint] * 7, pointer, pointer)
    library.cuLaunchKernel.argtypes = (*library.cuLaunchCooperativeKernel.argtypes, pointer)
    return library


def _check(status: int, action: str) -> None:
    if status == 0:
        return
    text = ctypes.c_char_p()
    _driver().cuGetErrorString(status, ctypes.byref(text))
    cause = f"CUDA could not {action}: {(text.value or b'unknown error').decode()} ({status})"
    raise LaunchRefusedError(cause) if status in _REFUSALS else BackendError(cause)


class DirectKernel:
    """One kernel of a cubin, loaded a second time because PyCUDA hides its handles."""

    def __init__(self, cubin: bytes, name: str) -> None:
        driver, module, self._function = _driver(), ctypes.c_void_p(), ctypes.c_void_p()
        self._launching = f"launch {name}"
        self._shared_allowed, self._allowing = 0, threading.Lock()
        _check(driver.cuModuleLoadData(ctypes.byref(module), cubin), f"load {name}")
        weakref.finalize(self, driver.cuModuleUnload, module).atexit = False
        found = driver.cuModuleGetFunction(ctypes.byref(self._function), module, name.encode())
        _check(found, f"find {name}")

    def launch(
        self,
        blocks: int,
        threads: int,
        shared_bytes: int,
        arguments: ctypes.Structure,
        cooperative: bool,
    ) -> None:
        driver = _driver()
        with self._allowing:
            if shared_bytes > self._shared_allowed:
                status = driver.cuFuncSetAttribute(
                    self._function, _MOST_DYNAMIC_SHARED_BYTES, shared_bytes
                )
                _check(status, f"{self._launching} with {shared_bytes:,} bytes of shared memory")
                self._shared_allowed = shared_bytes
        addresses = ctypes.byref(ctypes.c_void_p(ctypes.addressof(arguments)))
        launch = (self._function, blocks, 1, 1, threads, 1, 1, shared_bytes, None, addresses)
        if cooperative:
            status = driver.cuLaunchCooperativeKernel(*launch)
        else:
            status = driver.cuLaunchKernel(*launch, None)
        _check(status, self._launching)
