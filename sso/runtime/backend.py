"""The seam between algorithms and hardware: load, allocate, copy, launch."""

import ctypes
import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sso.errors import BackendError, SizeError
from sso.runtime.compilers import Compiler
from sso.runtime.render import KernelSource, Rendered, render

_SIZE = attrgetter("size")

RESERVED_SHARED, _SHARED_GRANULE = 1024, 256  # bytes, for each block


class Hardware(NamedTuple):
    """What an engine needs to know to lay a job out.

    Plans put at most 1,024 threads and 65,536 registers on a multiprocessor, which every GPU has.
    """

    warp: int  # 32 on a GPU, 1 on a CPU
    processors: int  # multiprocessors, or CPU threads
    shared_bytes: int = 64 * 1024  # of a multiprocessor
    cooperative: bool = False  # whether all blocks of a launch can be made to run at once
    cache_bytes: int = 4 * 2**20  # of the L2 cache
    bytes_per_cycle: float = 8.0  # the memory's peak rate, for each multiprocessor
    cluster: int = 1  # the most blocks that can read each other's shared memory
    blocks: int = 32  # that a multiprocessor holds at once
    barriers: int = 64  # that those blocks may use in all
    float64_ratio: int = 2  # how many times faster its arithmetic is in float32

    @property
    def has_slow_float64(self) -> bool:
        """As gaming GPUs have, and the T4."""
        return self.float64_ratio >= 16

    @property
    def wide_blocks(self) -> int:
        """On a multiprocessor, if teams are wider than a warp. Each block takes 16 barriers."""
        return max(1, self.barriers // 16)

    def shared_bytes_for(self, blocks: int) -> int:
        """For each of so many on a multiprocessor, after rounding and the share that CUDA keeps."""
        return self.shared_bytes // blocks // _SHARED_GRANULE * _SHARED_GRANULE - RESERVED_SHARED


class Buffer(NamedTuple):
    address: int  # a multiple of 256
    size: int
    owner: object  # the memory lives as long as this does


class Module(ABC):
    """Compiled kernels. Each takes one struct, by value."""

    @abstractmethod
    def launch(
        self,
        kernel: str,
        blocks: int,
        threads: int,
        arguments: ctypes.Structure,
        shared_bytes: int = 0,
        cooperative: bool = False,
    ) -> None:
        """On a GPU each block has `threads` threads; on a CPU that many share the blocks.

        A block gets `shared_bytes` of dynamic shared memory. In a `cooperative` launch all blocks
        run at once. A launch that the device cannot start raises LaunchRefusedError.
        """

    def local_bytes(self, kernel: str) -> int:
        """What a GPU thread keeps in memory because its registers cannot."""
        return 0


class Backend(ABC):
    """A device with its compiler. Methods that use the device are called inside `active()`."""

    name: str
    device: str
    hardware: Hardware
    compiler: Compiler

    # Buffers up to this size in all are kept for later calls, since allocating can outlast a run.
    kept_bytes = 128 * 2**20

    def __init__(self) -> None:
        self._modules: dict[KernelSource, tuple[Rendered, Module]] = {}
        self.jobs: dict[Hashable, Any] = {}  # what callers have compiled here, by their own keys
        self._build_locks: dict[KernelSource, threading.Lock] = {}
        self._spares: list[Buffer] = []  # one for each of the calls that ran side by side
        self._spare_lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<{self.name} back end: {self.device}>"

    def load(self, source: KernelSource) -> Module:
        """The source's kernels, built again if any of their files has changed."""
        known = self._modules.get(source)
        if known is not None and known[0].files.is_current():
            return known[1]
        # Threads that want one source share one build; other sources do not wait for it.
        with self._build_locks.setdefault(source, threading.Lock()):
            known = self._modules.get(source)
            if known is None or not known[0].files.is_current():
                rendered = render(source)
                if rendered.folders:
                    rendered = rendered.with_headers(self.compiler)
                known = self._modules[source] = (rendered, self.build(rendered.text))
            return known[1]

    def loaded_text(self, source: KernelSource) -> str:
        """What `load` last built from the source. Rendering it again would take tens of ms."""
        return self._modules[source][0].text

    def is_current(self, source: KernelSource, module: Module) -> bool:
        """Whether `load` would return this module again."""
        rendered, latest = self._modules[source]
        return latest is module and rendered.files.is_current()

    def require_memory(self, size: int) -> None:
        spare_size = sum(map(_SIZE, self._spares.copy()))
        if size > spare_size and size > (free := self.free_memory() + spare_size):
            raise self._too_large(size, f"has {bytes_in_words(free)} free")

    @contextmanager
    def workspace(self, size: int) -> Iterator[int]:
        """Lends at least `size` bytes of arbitrary content, and gives their address."""
        with self._spare_lock:
            self._spares.sort(key=_SIZE)
            buffer = self._spares.pop() if self._spares else None
        if buffer is None or buffer.size < size:
            buffer, self._spares = None, []  # freed before the larger one is asked for
            self.require_memory(size)
            buffer = self.reserve(size)
        try:
            yield buffer.address
        except BaseException:
            self.finish_abandoned_work()
            raise
        finally:
            with self._spare_lock:
                if buffer.size + sum(map(_SIZE, self._spares)) <= self.kept_bytes:
                    self._spares.append(buffer)
            del buffer  # a traceback would keep this frame, and the memory with it

    def finish_abandoned_work(self) -> None:  # noqa: B027
        """Waits for launches that could write to a buffer after another stream has taken it."""

    def reserve(self, size: int) -> Buffer:
        try:
            return self.allocate(size)
        except MemoryError:
            raise self._too_large(size, "could not provide them") from None

    def release_memory(self) -> None:
        """Frees the buffers that are kept between calls."""
        with self.active():
            self._spares = []

    def _too_large(self, size: int, shortfall: str) -> SizeError:
        return SizeError(
            f"the job needs {bytes_in_words(size)} of memory, and {self.device} {shortfall}. "
            "Lower pop, dim or runs; first_run splits runs over calls with the same results"
        )

    def active(self) -> AbstractContextManager[None]:
        return nullcontext()

    @abstractmethod
    def build(self, source: str) -> Module:
        """Compiles a source, or takes it from the cache, and loads it."""

    @abstractmethod
    def free_memory(self) -> int: ...

    @abstractmethod
    def allocate(self, size: int) -> Buffer:
        """Raises MemoryError if there is no room."""

    @abstractmethod
    def upload(self, address: int, array: NDArray[np.generic]) -> None:
        """Copies a contiguous array to the device."""

    @abstractmethod
    def download(self, address: int, array: NDArray[np.generic]) -> None:
        """Fills a contiguous array from the device, after all earlier launches."""

    def clear(self, address: int, size: int) -> None:
        """Writes zeros, before any later launch."""
        self.upload(address, np.zeros(size, np.uint8))

    @abstractmethod
    def synchronize(self) -> None:
        """Waits for all launches."""


def bytes_in_words(size: int) -> str:
    return f"{size:,} bytes ({size // 2**30:,}.{size % 2**30 * 10 // 2**30} GiB)"


PROBE = KernelSource.of("plain.cu.j2", real="float", file="common/probe.cu")


class ProbeArguments(ctypes.Structure):
    _fields_ = (("answer", ctypes.c_uint64),)


def run_probe(backend: Backend) -> None:
    """Proves that a back end can compile, launch and answer."""
    answer = np.zeros(1, np.uint32)
    with backend.active(), backend.workspace(answer.nbytes) as address:
        backend.upload(address, answer)
        backend.load(PROBE).launch("probe", 1, 1, ProbeArguments(address))
        backend.download(address, answer)
    if answer[0] != 42:
        raise BackendError(f"a test kernel on {backend.device} answered {answer[0]}, not 42")
