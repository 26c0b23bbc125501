"""Lays a colony's kernels on the hardware."""

import importlib
import math
import time
from typing import NamedTuple

from sso.checkpoint import Arrays
from sso.discrete.ants.build import build
from sso.discrete.ants.packings import Packings
from sso.discrete.ants.settings import ACO
from sso.discrete.ants.terrain import Terrain
from sso.discrete.ants.tours import Tours
from sso.discrete.build import Built, Memory
from sso.discrete.call import Call
from sso.discrete.plan import Wishes, check_wishes
from sso.discrete.problems.base import Problem
from sso.discrete.problems.knapsack import Knapsack
from sso.discrete.problems.tsp import TSP
from sso.errors import SettingError
from sso.runtime.backend import Hardware

_MOST_BLOCKS = 32  # in a multiprocessor
_SHARED_BYTES_TAKEN = 1024  # from each block, by the driver
_FEWEST_ROOMS_ON_A_CHIP = 4  # larger rooms lie in global memory, so that more ants run at once
_SWEEPING_THREADS, _SWEEPING_BLOCKS, _LAYING_THREADS = 128, 16, 256

# In moves. A stint of a sweep is some milliseconds on the hardware that one ant gets.
_STINT_OF_A_PART, _LEAST_WORK_OF_A_PART = 2**22, 2**12
_STINT_FOR_AN_ENTRY, _LEAST_STINT = 128, 2**18
_LONGEST_SCAN_OF_A_WARP = 2**17
_TRAILS_FOR_A_CORE = 4096


class ColonyPlan(NamedTuple):
    terrain: Terrain
    built: Built
    hardware: Hardware
    form: str
    pop: int
    parts: int  # of a sweep
    seconds: float  # that the guide took

    @property
    def on_gpu(self) -> bool:
        return self.hardware.warp > 1

    @property
    def stint(self) -> int:
        if self.form == "card":
            return self.parts * _STINT_OF_A_PART
        return max(_LEAST_STINT, _STINT_FOR_AN_ENTRY * self.built.instance.space.n)

    @property
    def wave(self) -> int:
        """So many ants' turns take no longer than one."""
        at_once = self.hardware.processors * (_MOST_BLOCKS if self.on_gpu else 1)
        return max(1, at_once // self.parts)

    def launch_turns(self, memory: Memory) -> None:
        job, module, cores = memory.job, self.built.module, self.hardware.processors
        job.parts, threads = self.parts, 32 * self.terrain.warps if self.on_gpu else cores
        module.launch("advance_ants", job.seats, threads, job, self.built.shared_bytes)
        if self.form == "card":
            threads = _SWEEPING_THREADS if self.on_gpu else cores
            module.launch("sweep_ants", job.seats * self.parts, threads, job)

    def launch_census(self, kernel: str, memory: Memory) -> None:
        job = memory.job
        job.parts, warps = self.parts, min(math.ceil(max(job.pop, job.n) / 128), 32)
        self.built.module.launch(kernel, job.runs, 32 * warps if self.on_gpu else 1, job)

    def launch_laying(self, memory: Memory) -> None:
        job, cores = memory.job, self.hardware.processors
        kernels = {"scatter_votes": job.squads * job.n} if job.atomic else {}
        for kernel, work in {**kernels, "lay_trails": max(job.trail_count, job.n)}.items():
            if self.on_gpu:
                threads, wanted, most = _LAYING_THREADS, work / _LAYING_THREADS, 8 * cores
            else:
                threads, wanted, most = cores, work / _TRAILS_FOR_A_CORE, cores
            job.parts = math.ceil(min(wanted, most / job.runs))
            self.built.module.launch(kernel, job.runs * job.parts, threads, job)


def terrain_for(problem: Problem) -> type[Terrain]:
    if not isinstance(problem, TSP | Knapsack):
        raise SettingError(f"aco solves knapsacks and tours, and {problem.name} is neither")
    return Tours if isinstance(problem, TSP) else Packings


def plan_colonies(call: Call[ACO], wishes: Wishes, saved: Arrays) -> ColonyPlan:
    """It compiles. Call it while the back end is active."""
    if wishes.form == "block" or wishes != check_wishes(wishes.form, None, None):
        raise SettingError(
            "aco takes no block_size or memory, and its form is warp or card; "
            "the rest are for a local search, such as ils"
        )
    kind, hardware = terrain_for(call.problem), call.backend.hardware
    on_gpu = hardware.warp > 1
    importlib.import_module(kind.library)
    started = time.perf_counter()
    terrain = kind(call.problem, call.algorithm, saved.get("guide"))
    instance = terrain.instance(on_gpu)
    seconds = time.perf_counter() - started

    pop = call.algorithm.pop or (1 if call.x0 is None else len(call.x0))
    scan = kind.longest_scan(call.problem, call.algorithm)
    blocks = hardware.processors * (_SWEEPING_BLOCKS if on_gpu else 4)
    parts = max(1, math.ceil(min(blocks / (call.runs * pop), scan / _LEAST_WORK_OF_A_PART)))
    form = wishes.form or ("card" if parts > 1 or scan > _LONGEST_SCAN_OF_A_WARP else "warp")
    if terrain.only_form and wishes.form not in (None, terrain.only_form):
        raise SettingError(f"{call.algorithm.local_search} has only the form {terrain.only_form}")
    form = terrain.only_form or form
    parts = parts if form == "card" else 1

    # Only the compiled search knows the size of its room.
    chip_bytes = hardware.shared_bytes // _FEWEST_ROOMS_ON_A_CHIP - _SHARED_BYTES_TAKEN
    on_chip = on_gpu and form == "warp" and call.problem.n < chip_bytes
    built = build(call.backend, terrain, instance, form, on_chip, parts)
    if built.shared_bytes > chip_bytes:
        built = build(call.backend, terrain, instance, form, False, parts)
    return ColonyPlan(terrain, built, hardware, form, pop, parts, seconds)
