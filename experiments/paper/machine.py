"""What the machine itself costs and can do: compile times and peak FLOP/s."""

import ctypes
import os
import tempfile
import time
from unittest import mock

import numpy as np

import sso
from experiments import EXPERIMENT_KERNELS
from experiments.paper.runs import Contender
from experiments.workloads import WORKLOADS
from sso.runtime.render import KernelSource

PEAK_KERNEL = KernelSource.of(
    "plain.cu.j2", real="float", file=str(EXPERIMENT_KERNELS / "peak_flops.cu")
)


class _Peak(ctypes.Structure):
    _fields_ = (
        ("out", ctypes.c_uint64),
        ("rounds", ctypes.c_int32),
        ("factor", ctypes.c_float),
        ("addend", ctypes.c_float),
    )


def peak_flops(backend: sso.Backend) -> float:
    """Float32 operations a second in a loop of nothing but FMAs: the best of five launches."""
    warp, processors = backend.hardware.warp, backend.hardware.processors
    if warp == 1:
        blocks, threads, workers, rounds = processors, processors, processors, 2**23
    else:
        blocks, threads, workers, rounds = 16 * processors, 256, 16 * processors * 256, 2**16
    operations, times = np.zeros(1, np.float32), []
    with backend.active(), backend.workspace(operations.nbytes) as address:
        module = backend.load(PEAK_KERNEL)
        for _ in range(5):
            started = time.perf_counter()
            module.launch("multiply_and_add", blocks, threads, _Peak(address, rounds, 0.999, 0.001))
            backend.synchronize()
            times.append(time.perf_counter() - started)
        backend.download(address, operations)
    return workers * float(operations[0]) / min(times)


def occupy(backend: sso.Backend, scratch_address: int) -> None:
    """Keeps a GPU busy for some milliseconds, so that the host can queue launches behind that."""
    peak = _Peak(scratch_address, 2**19, 0.999, 0.001)
    backend.load(PEAK_KERNEL).launch("multiply_and_add", 1, 256, peak)


def compile_seconds(contender: Contender) -> tuple[float, float]:
    """For the paper's job in a new back end: from an empty cache, and then from a warm one."""
    kind = sso.CudaBackend if contender.hardware["backend"] == "cuda" else sso.CpuBackend
    start_only = WORKLOADS["paper"]._replace(generations=0)
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, SSO_CACHE_DIR=empty):
        cold, warm = (contender.run(start_only, 0, backend=kind(), threads=None) for _ in range(2))
    return cold.compile_seconds, warm.compile_seconds
