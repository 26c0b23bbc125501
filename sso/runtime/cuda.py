"""The cuda back end. This is the only module that imports PyCUDA, and it does so on first use."""

import ctypes
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.checks import whole_number
from sso.errors import BackendError, CompileError, LaunchRefusedError
from sso.runtime import cache
from sso.runtime.backend import Backend, Buffer, Module
from sso.runtime.direct import DirectKernel
from sso.runtime.driver import HOW_TO_SPAWN, find_driver
from sso.runtime.probe import run_probe
from sso.runtime.toolkit import find_toolkit

_HOW_TO_INSTALL = (
    "With nvcc on the PATH, run: pip install pycuda (in a clone, `make run` does this)"
)
# PyCUDA's errors carry no code.
_REFUSALS = ("too many resources", "invalid argument")

_SHARE_OF_MEMORY_KEPT = 1 / 32


def import_pycuda() -> Any:
    try:
        import pycuda.driver
    except ImportError as error:
        raise BackendError(f"PyCUDA cannot be imported ({error})", _HOW_TO_INSTALL) from None
    return pycuda


class CudaModule(Module):
    def __init__(self, cuda: Any, cubin: bytes) -> None:
        self._cuda, self._cubin = cuda, cubin
        self._module = cuda.module_from_buffer(cubin)
        self._functions: dict[str, Any] = {}
        self._direct_kernels: dict[str, DirectKernel] = {}

    def launch(
        self,
        kernel: str,
        blocks: int,
        threads: int,
        arguments: ctypes.Structure,
        stream: Any = None,
    ) -> None:
        function = self._functions.get(kernel)
        if function is None:
            function = self._module.get_function(kernel).prepare([f"{ctypes.sizeof(arguments)}s"])
            self._functions[kernel] = function
        try:
            function.prepared_async_call((blocks, 1), (threads, 1, 1), stream, bytes(arguments))
        except self._cuda.Error as error:
            if any(words in str(error) for words in _REFUSALS):
                raise LaunchRefusedError(f"CUDA could not launch {kernel}: {error}") from None
            raise

    def launch_with_memory(
        self, kernel: str, blocks: int, threads: int, shared_bytes: int, arguments: ctypes.Structure
    ) -> None:
        self._direct(kernel).launch(blocks, threads, shared_bytes, arguments, cooperative=False)

    def launch_cooperative(
        self, kernel: str, blocks: int, threads: int, shared_bytes: int, arguments: ctypes.Structure
    ) -> None:
        self._direct(kernel).launch(blocks, threads, shared_bytes, arguments, cooperative=True)

    def _direct(self, kernel: str) -> DirectKernel:
        if kernel not in self._direct_kernels:
            self._direct_kernels[kernel] = DirectKernel(self._cubin, kernel)
        return self._direct_kernels[kernel]

    def local_bytes(self, kernel: str) -> int:
        return int(self._module.get_function(kernel).local_size_bytes)


class CudaBackend(Backend):
    """One card. `curand=False` builds as if cuRAND's headers were missing, with the same results.

    Making one proves that the driver, PyCUDA and the toolkit work together.
    """

    name = "cuda"

    def __init__(self, device: int = 0, curand: bool = True) -> None:
        super().__init__()
        self.driver = find_driver()
        device = whole_number("device", device, 0, len(self.driver.cards) - 1)
        self.index, self.card = device, self.driver.cards[device]
        self.device = self.card.name
        self.toolkit = find_toolkit()
        self._flags = [*self.toolkit.flags, *([] if curand else ["-DWITHOUT_CURAND"])]
        self._cuda = import_pycuda().driver
        self._process = os.getpid()
        try:
            self._cuda.init()
            card = self._cuda.Device(device)
            self.hardware = self.card.hardware
            self.kept_bytes = int(card.total_memory() * _SHARE_OF_MEMORY_KEPT)
            # The primary context is the one that CuPy, PyTorch and JAX use too.
            self._context = card.retain_primary_context()
            run_probe(self)
        except (self._cuda.Error, BackendError, CompileError) as error:
            raise BackendError(
                f"CUDA {self.toolkit.version} cannot run a kernel on the {self.device} "
                f"({self.card.architecture}; its driver runs CUDA up to "
                f"{self.driver.cuda_version}): {error}",
                "Unless the card is busy or full, set CUDA_HOME to a toolkit that supports this "
                "card, this driver and the g++ on the PATH",
            ) from None

    @contextmanager
    def active(self) -> Iterator[None]:
        if os.getpid() != self._process:
            raise BackendError("CUDA does not survive fork", HOW_TO_SPAWN)
        self._context.push()
        try:
            yield
        except self._cuda.Error as error:
            raise BackendError(f"CUDA failed on the {self.device}: {error}") from error
        finally:
            # A context that is left pushed aborts the process at exit.
            self._cuda.Context.pop()

    def build(self, source: str) -> Module:
        key = (source, *self._flags, self.card.architecture, self.toolkit.version)
        cubin = cache.cached(key, lambda: self._compile(source))
        return CudaModule(self._cuda, cubin)

    def _compile(self, source: str) -> bytes:
        from pycuda.compiler import compile as compile_cubin

        try:
            cubin: bytes = compile_cubin(
                source.encode(
                    "ascii", "replace"
                ).decode(),  # PyCUDA writes in the locale's encoding
                nvcc=self.toolkit.nvcc,
                options=self._flags,
                arch=self.card.architecture,
                no_extern_c=True,
                cache_dir=False,
            )
        except self._cuda.CompileError as error:
            said = f"{error.stdout or ''}{error.stderr or ''}".strip()
            raise CompileError(f"nvcc could not compile:\n{said}") from None
        return cubin

    def free_memory(self) -> int:
        return int(self._cuda.mem_get_info()[0])

    def allocate(self, size: int) -> Buffer:
        try:
            memory = self._cuda.mem_alloc(size)
        except self._cuda.MemoryError:
            raise MemoryError from None
        return Buffer(int(memory), size, memory)

    def upload(self, address: int, array: NDArray[np.generic]) -> None:
        self._cuda.memcpy_htod(address, array)

    def download(self, address: int, array: NDArray[np.generic]) -> None:
        self._cuda.memcpy_dtoh(array, address)

    def clear(self, address: int, size: int) -> None:
        self._cuda.memset_d8_async(address, 0, size)

    def synchronize(self) -> None:
        self._cuda.Context.synchronize()

    def seconds_on_device(self, enqueue: Callable[[], object]) -> float:
        """The card's own time for the launches that `enqueue` makes, after any earlier ones."""
        start, end = self._cuda.Event(), self._cuda.Event()
        start.record()
        enqueue()
        end.record()
        end.synchronize()
        return float(end.time_since(start)) / 1e3
