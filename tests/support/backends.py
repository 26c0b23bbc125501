"""Back ends as tests need them."""

import dataclasses
import functools

import pytest

from sso.runtime.cpu import CpuBackend
from sso.runtime.emulator import EmulatorModule

# The last makes <math.h> C's own header, and not libstdc++'s much longer one.
_QUICK_TO_COMPILE = ("-O0", "-pipe", "-D_GLIBCXX_INCLUDE_NEXT_C_HEADERS")


@functools.cache
def quick_cpu(threads=1):
    """The cpu back end without the optimiser, for small jobs whose time is mostly the compile."""
    backend = CpuBackend(threads, openmp=threads > 1)
    flags = (*backend.compiler.flags, *_QUICK_TO_COMPILE)
    backend.compiler = dataclasses.replace(backend.compiler, flags=flags)
    return backend


def skip_without_clusters(blocks, hardware):
    if blocks > hardware.cluster:
        pytest.skip(f"the GPU has no clusters of {blocks} blocks")


def replace_cooperative_launches(monkeypatch, stand_in):
    """On the emulator, `stand_in(module, kernel)` takes their place."""
    usual = EmulatorModule.launch

    def launch(self, kernel, blocks, threads, arguments, shared_bytes=0, cooperative=False):
        if cooperative:
            return stand_in(self, kernel)
        return usual(self, kernel, blocks, threads, arguments, shared_bytes)

    monkeypatch.setattr(EmulatorModule, "launch", launch)
