"""The runs that the experiments share: the paper's job for its values, and any job for its time."""

import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import sso
from experiments import reports
from experiments.paper import published
from experiments.paper.published import FUNCTIONS, Function, Thresholds
from experiments.workloads import Workload
from sso.result import HISTORY_CAPACITY
from sso.runtime.host import side_by_side
from sso.study.tables import Cell, Column


@dataclass(frozen=True)
class Setup(reports.Setup):
    @property
    def runs(self) -> int:
        return published.RUNS // 2 if self.quick else published.RUNS

    @property
    def repeats(self) -> int:
        """In a quick run too, since one call shows nothing of the noise."""
        return 3

    @property
    def single_calls(self) -> int:
        """How many single runs are timed for Table A2."""
        return 3 if self.quick else published.RUNS


class Method(NamedTuple):
    sequential: bool
    thresholds: Thresholds

    def __str__(self) -> str:
        return f"{'CPU-SSO' if self.sequential else 'CUDA-SSO'} {self.thresholds}"


CPU_SSO = Method(True, published.STATED_THRESHOLDS)
CUDA_SSO = Method(False, published.STATED_THRESHOLDS)
CUDA_SSO_CHANGED = Method(False, published.ALGORITHM_1_THRESHOLDS)
METHODS = (CPU_SSO, CUDA_SSO, CUDA_SSO_CHANGED)

# The paper's f8 and f9 do not reproduce on its own boxes, so each is also run on another.
OTHER_BOXES = (FUNCTIONS[7]._replace(bounds=(-4, 4)), FUNCTIONS[8]._replace(bounds=(-500, 500)))

RAW_COLUMNS = [Column(name) for name in ("function", "box", "method", "seed", "run", "best")]


@cache
def _compile_side_by_side(backend: sso.Backend) -> None:
    """Only a head start: most of a quick run would otherwise be one compile after another."""

    def start(function: Function) -> None:
        sso.minimize(
            function.objective, dim=published.DIM, algorithm="sso", generations=0, backend=backend
        )

    side_by_side(partial(start, function) for function in FUNCTIONS)


@cache
def paper_job(setup: Setup, function: Function, method: Method) -> sso.Result:
    """The tests need independent samples, so each function and method has its own run indices."""
    kind = sso.SequentialSSO if method.sequential else sso.SSO
    backend = sso.choose_backend("cpu") if method.sequential else setup.backend
    _compile_side_by_side(backend)
    label = f"{function.objective} {function.box} {method}"
    return sso.minimize(
        function.objective,
        function.bounds,
        dim=published.DIM,
        algorithm=kind(published.POP, *method.thresholds),
        generations=published.GENERATIONS,
        runs=setup.runs,
        first_run=zlib.crc32(label.encode()) // 2,
        seed=setup.seed,
        backend=backend,
    ).uninterrupted()


def raw_rows(setup: Setup, function: Function, method: Method) -> Iterator[list[Cell]]:
    result = paper_job(setup, function, method)
    for run, best in enumerate(result.run_fun.tolist(), start=result.first_run):
        yield [str(function), function.box, str(method), setup.seed, run, best]


class Contender(NamedTuple):
    """A way to run SSO whose time is measured."""

    name: str
    algorithm: type[sso.SSO]
    hardware: dict[str, Any]

    def can_run(self, setup: Setup) -> bool:
        return setup.has_gpu or self.hardware["backend"] == "cpu"

    def run(self, workload: Workload, seed: int, **changes: Any) -> sso.Result:
        return workload.run(seed, self.algorithm, **{**self.hardware, **changes})

    def seconds(self, workload: Workload, seed: int, repeats: int, **changes: Any) -> list[float]:
        """Wall times of whole warm calls, from the arguments to the result on the host."""
        # Calls share a job if their histories have one length, so that much of a call warms it.
        generations = min(workload.generations, HISTORY_CAPACITY)
        self.run(workload._replace(generations=generations), seed, **changes)
        times = []
        for _ in range(repeats):
            started = time.perf_counter()
            self.run(workload, seed, **changes)
            times.append(time.perf_counter() - started)
        return times


SEQUENTIAL = Contender("CPU sequential", sso.SequentialSSO, {"backend": "cpu", "threads": 1})
ALL_CORES = Contender("CPU all cores", sso.SSO, {"backend": "cpu"})
STAGED = Contender(
    "GPU staged",
    sso.SSO,
    {"backend": "cuda", "engine": "staged", "block_size": published.BLOCK_SIZE},
)
FUSED = Contender("GPU fused", sso.SSO, {"backend": "cuda", "engine": "fused"})
CONTENDERS = (SEQUENTIAL, ALL_CORES, STAGED, FUSED)
