"""Back ends for tests. One runs the GPU forms on the CPU, with real lanes and barriers."""

import ctypes
import dataclasses
import functools
import re

import numpy as np

from sso.runtime.backend import Hardware
from sso.runtime.cpu import CpuBackend, CpuModule
from tests.support.common import FILES

# The last makes <math.h> C's own header, and not libstdc++'s much longer one.
_QUICK_TO_COMPILE = ("-O0", "-fcf-protection=none", "-pipe", "-D_GLIBCXX_INCLUDE_NEXT_C_HEADERS")


@functools.cache
def quick_cpu(threads=1):
    """The cpu back end without the optimiser, for small jobs whose time is mostly the compile."""
    backend = CpuBackend(threads, openmp=threads > 1)
    flags = (*backend.compiler.flags, *_QUICK_TO_COMPILE)
    backend.compiler = dataclasses.replace(backend.compiler, flags=flags)
    return backend


class FiberModule(CpuModule):
    def __init__(self, binary, backwards):
        super().__init__(binary)
        self._sign = -1 if backwards else 1

    def _safe_threads(self, threads):
        return self._sign * threads

    def launch_with_memory(self, kernel, blocks, threads, shared_bytes, arguments):
        asked = ctypes.c_int.in_dll(self._library, "cooperative_shared_bytes")
        asked.value = shared_bytes
        self.launch(kernel, blocks, threads, arguments)

    launch_cooperative = launch_with_memory


class FiberBackend(CpuBackend):
    name = "fibers"

    def __init__(self, backwards=False, processors=3):
        super().__init__(threads=1, openmp=False)
        flags = (*self.compiler.flags, "-pthread", *_QUICK_TO_COMPILE)
        self.compiler = dataclasses.replace(self.compiler, flags=flags)
        self.hardware = Hardware(32, processors, 228 * 1024, True, cluster=8)
        self._backwards = backwards

    def build(self, source):
        cluster = "".join(re.findall(r"#define CLUSTER \d+\n", source))
        names = ("fibers.h", "turns.h", "clusters.h")
        prelude = cluster + "".join((FILES / name).read_text() for name in names)
        return FiberModule(self.compile(prelude + source), self._backwards)

    def allocate(self, size):
        """Poisoned with huge negative numbers, which would win if a kernel ever read them."""
        buffer = super().allocate(size)
        self.upload(buffer.address, np.full(size, 0xFE, np.uint8))
        return buffer._replace(size=2**62)  # too large to be kept, so each call is poisoned anew
