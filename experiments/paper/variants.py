"""Launches and times the kernels that exist only to compare Section 3's design choices."""

import ctypes
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import sso
from experiments import EXPERIMENT_KERNELS
from experiments.paper.machine import occupy
from experiments.workloads import Workload
from sso.runtime.render import KernelSource

LAYOUTS = KernelSource.of(
    "plain.cu.j2", real="float", file=str(EXPERIMENT_KERNELS / "design_variants.cu")
)
GENERATORS = KernelSource.of(
    "plain.cu.j2", real="float", file=str(EXPERIMENT_KERNELS / "generator_variants.cu")
)

_BLOCK = 256
_STATE_BYTES = 64


class Variant(NamedTuple):
    name: str
    kernel: str
    threads: int = 32  # for each particle
    stored: str = ""  # the cuRAND generator whose states it keeps in memory, if any


WARP = Variant("warp, particle-major", "warp_particle_major")
WARP_STRIDED = Variant("warp, strided", "warp_strided")
THREAD = Variant("thread, particle-major", "thread_particle_major", threads=1)
THREAD_STRIDED = Variant("thread, strided", "thread_strided", threads=1)
PHILOX = Variant("cuRAND Philox states", "stored_philox", stored="philox")
XORWOW = Variant("cuRAND XORWOW states", "stored_xorwow", stored="xorwow")
VARIANTS = (WARP, WARP_STRIDED, THREAD, THREAD_STRIDED, PHILOX, XORWOW)

# These only draw words: `dim` of them for each thread in a generation.
PHILOX_ALONE = Variant("cuRAND Philox", "draw_philox", stored="philox")
XORWOW_ALONE = Variant("cuRAND XORWOW", "draw_xorwow", stored="xorwow")


class _Arguments(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint64) for name in ("x", "pbest", "score", "gbest", "states", "seed")),
        *((name, ctypes.c_int32) for name in ("pop", "dim", "generation")),
    )


def run_variant(
    backend: sso.Backend, variant: Variant, workload: Workload, seed: int
) -> tuple[float, NDArray[np.float32]]:
    """The GPU's seconds for its generations, without seeding or the start, and pBest's scores."""
    pop, dim = workload.pop, workload.dim
    rows, states = 4 * pop * dim, pop * variant.threads * _STATE_BYTES * bool(variant.stored)
    sizes = [size + -size % 256 for size in (rows, rows, 4 * pop, 4 * dim, states)]
    *offsets, total = itertools.accumulate(sizes, initial=0)
    blocks = -(-pop * variant.threads // _BLOCK)
    with backend.active(), backend.workspace(total + 4) as address:
        module = backend.load(GENERATORS if variant.stored else LAYOUTS)
        arguments = _Arguments(*(address + offset for offset in offsets), seed, pop, dim, 0)
        backend.upload(arguments.gbest, np.zeros(dim, np.float32))
        if variant.stored:
            module.launch(f"seed_{variant.stored}", blocks, _BLOCK, arguments)
        module.launch(variant.kernel, blocks, _BLOCK, arguments)

        def generations() -> None:
            for generation in range(1, workload.generations + 1):
                arguments.generation = generation
                module.launch(variant.kernel, blocks, _BLOCK, arguments)

        if isinstance(backend, sso.CudaBackend):
            # A small kernel is quicker than its launch, so all are queued before the first starts.
            occupy(backend, address + total)
            seconds = backend.seconds_on_device(generations)
        else:
            generations()
            seconds = math.nan

        scores = np.empty(pop, np.float32)
        backend.download(arguments.score, scores)
    return seconds, scores
