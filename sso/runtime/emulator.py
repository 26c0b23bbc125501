"""The emulator back end: a GPU's kernels on one CPU thread, with real warps, blocks and barriers.

Each CUDA thread is a fiber, as kernels/emulator/ describes. It is for trying an edit of warp or
block code without a GPU. It gives a GPU's bits, and it is slow.
"""

import ctypes
import dataclasses
import re
import threading

import numpy as np

from sso.errors import BackendError
from sso.runtime.backend import Buffer, Hardware, Module
from sso.runtime.cpu import CpuBackend, load_library
from sso.runtime.render import KernelSource, render

EMULATED_GPU = Hardware(32, 3, 228 * 1024, True, cluster=8)

_PRELUDE = KernelSource.of("emulator.h.j2")


class EmulatorModule(Module):
    def __init__(self, binary: bytes, backwards: bool) -> None:
        self._library = load_library(binary)
        self._grid = (ctypes.c_int * 2).in_dll(self._library, "cuda_sso_emulated_launch")
        self._backwards = backwards
        self._launching = threading.Lock()  # the library holds one launch's state

    def launch(
        self,
        kernel: str,
        blocks: int,
        threads: int,
        arguments: ctypes.Structure,
        shared_bytes: int = 0,
        cooperative: bool = False,
    ) -> None:
        entry = getattr(self._library, f"launch_{kernel}")
        with self._launching:
            self._grid[:] = [self._backwards, shared_bytes if shared_bytes or cooperative else -1]
            failed = entry(blocks, threads, ctypes.byref(arguments))
        if failed:
            raise BackendError(
                f"the launch of {kernel} failed",
                "A thread missed a barrier or a shuffle that the others reached, or went beyond "
                "its block's shared memory",
            )


class EmulatorBackend(CpuBackend):
    """A small GPU with so many `processors`. With `backwards`, threads run in the reverse order."""

    name = "emulator"
    kept_bytes = 0  # so that every call gets memory that is poisoned anew

    def __init__(self, backwards: bool = False, processors: int = EMULATED_GPU.processors) -> None:
        super().__init__(threads=1, openmp=False)
        # Its jobs are small, so compiling takes longer than running.
        flags = (*self.compiler.flags, "-pthread", "-O0", "-pipe")
        if "__CET__" in self.compiler.macros:
            flags += ("-fcf-protection=none",)  # a shadow stack forbids jumps between fibers
        self.compiler = dataclasses.replace(self.compiler, flags=flags)
        self.hardware = EMULATED_GPU._replace(processors=processors)
        self.device = f"an emulated GPU of {processors} multiprocessors"
        self._backwards = backwards

    def build(self, source: str) -> Module:
        cluster = "".join(re.findall(r"#define CLUSTER \d+\n", source)[:1])
        binary = self.compile(cluster + render(_PRELUDE).text + source)
        return EmulatorModule(binary, self._backwards)

    def allocate(self, size: int) -> Buffer:
        """Poisoned with huge negative numbers, which would win if a kernel ever read them."""
        buffer = super().allocate(size)
        self.upload(buffer.address, np.full(size, 0xFE, np.uint8))
        return buffer
