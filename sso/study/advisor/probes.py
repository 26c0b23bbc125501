"""Probes: each times some work at one size, and gives the seconds by name."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sso.continuous.algorithms import Algorithm
from sso.continuous.engines.cpu import Mapped
from sso.continuous.engines.plan import Launch
from sso.continuous.mappings.calibration import Point, Time, Timings
from sso.continuous.mappings.execution import place_shared_swarm
from sso.continuous.mappings.known_answers import shares_of
from sso.continuous.mappings.mapping import (
    CORES,
    FUSED,
    GPU,
    PLACES,
    THREAD,
    Mapping,
    all_on,
    fused_on,
)
from sso.continuous.mappings.prediction import PythonCost, alternating, fused_work
from sso.continuous.minimize import minimize
from sso.continuous.request import Request, make_request
from sso.continuous.state import Signature
from sso.continuous.swarm import Swarm, place_swarm
from sso.errors import BackendError
from sso.result import Result
from sso.runtime.backend import PROBE, Backend, ProbeArguments
from sso.runtime.choose import choose_backend
from sso.stopping import MOST_GENERATIONS

Seconds = dict[str, float]

_LEAST_SAMPLE_SECONDS = 3e-4
_SHORT_SECONDS = 2e-3
_WAKING_SECONDS = 0.02
_LEAST_RUN_SECONDS = 3e-3
_MOST_GENERATIONS = 2000
_PAGE_BYTES = 4096

# For timing a Python function.
_ENOUGH_SECONDS = 0.05
_MOST_VARIABLES = 2**23
_REPEATS = 3


class Backends(NamedTuple):
    """This machine's back ends."""

    threads: int | None
    cpu: Backend
    gpu: Backend | None
    why_no_gpu: str = ""

    @classmethod
    def find(cls, backend: str | Backend, threads: int | None) -> "Backends":
        try:
            named = choose_backend("cuda" if backend == "auto" else backend)
        except BackendError as error:
            if backend != "auto":
                raise
            cause = error.cause.removeprefix("the cuda back end cannot run: ")
            return cls(threads, choose_backend("cpu", threads), None, cause)
        if named.hardware.warp > 1:
            return cls(threads, choose_backend("cpu", threads), named)
        return cls(threads, choose_backend(backend, threads), None, "the back end is the CPU")

    @property
    def places(self) -> tuple[str, ...]:
        return PLACES if self.gpu else PLACES[:2]

    def at(self, place: str) -> Backend:
        return self.gpu if self.gpu and place == GPU else self.cpu


class Workload(NamedTuple):
    """The job that a user asks about, or the same job at another size."""

    keywords: dict[str, Any]  # the objective and what `minimize` takes about it
    algorithm: Algorithm
    generations: int
    runs: int = 1

    def request(self, mapping: Mapping | None = None) -> Request:
        counts: dict[str, Any] = {"generations": self.generations, "runs": self.runs, "seed": 1}
        return make_request(**self.keywords, algorithm=self.algorithm, mapping=mapping, **counts)

    def signature(self) -> Signature:
        return self.request().signature

    def with_pop(self, pop: int) -> "Workload":
        return self._replace(algorithm=self.algorithm.with_pop(pop))

    def shares(self, mapping: Mapping, backends: Backends) -> list[tuple[Request, Backend]]:
        return shares_of(self.request(mapping), backends.cpu, backends.at(GPU))

    def run(self, mapping: Mapping, backends: Backends, generations: int | None = None) -> Result:
        on_gpu = backends.gpu if mapping.uses_gpu else None
        return minimize(
            **self.keywords,
            algorithm=self.algorithm,
            generations=self.generations if generations is None else generations,
            runs=self.runs,
            seed=1,
            mapping=mapping,
            backend=on_gpu or backends.cpu,
            threads=backends.threads if on_gpu else None,
            progress=False,
        ).uninterrupted()


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def seconds_each(repeat: Callable[[int], object]) -> float:
    """`repeat(n)` does the work n times and waits, so a GPU's launches overlap as in a run."""
    count = 1
    while (seconds := seconds_of(partial(repeat, count))) < _LEAST_SAMPLE_SECONDS:
        count = math.ceil(count * min(64, 1.5 * _LEAST_SAMPLE_SECONDS / seconds))
    if seconds < _SHORT_SECONDS:  # one hiccup could be most of it
        seconds = statistics.median(
            [seconds, *(seconds_of(partial(repeat, count)) for _ in range(2))]
        )
    return seconds / count


def operations(workload: Workload, backends: Backends, place: str) -> Seconds:
    """Each operation alone, and a call that makes only the first population."""
    mapping = all_on(place, workload.algorithm.operations)
    start = _warm_seconds(workload, backends, mapping, 0)
    with _running_swarm(workload, backends, mapping) as swarm:
        if place == GPU:
            each = {name: _operation_seconds(swarm, name) for name in mapping.operations}
        else:
            each = _seconds_within_generations(swarm, mapping.operations)
    if place == THREAD and swarm.job.signature.hosted:
        whole = _generation_seconds(workload, backends, mapping, start)
        each["turn"] = max(whole - sum(each.values()), whole / 100)
    return {"start": start, **each}


def round_trip(first: str, workload: Workload, backends: Backends, place: str) -> Seconds:
    """A generation whose rows go from one place to another and back."""
    name, mapping = alternating(workload.algorithm.operations, first, place)
    with _running_swarm(workload, backends, mapping) as swarm:
        return {name: _operation_seconds(swarm, *mapping.operations)}


def fused_engine(workload: Workload, backends: Backends, place: str) -> Seconds:
    mapping = fused_on(place)
    start = _warm_seconds(workload, backends, mapping, 0)
    return {
        "fused start": start,
        FUSED: _generation_seconds(workload, backends, mapping, start),
        "fused work": fused_work(workload.signature(), backends.at(place).hardware),
    }


def memory(backend: Backend, size: int) -> Seconds:
    """A fresh buffer, and on a GPU a copy each way."""
    host = np.ones(size, np.uint8)

    def allocate() -> None:
        buffer = backend.reserve(size)
        if backend.hardware.warp == 1:
            np.asarray(buffer.owner)[::_PAGE_BYTES] = 0  # a page costs nothing until it is used

    def copy_with(copy: Callable[..., None], address: int) -> Callable[[int], None]:
        def repeat(count: int) -> None:
            for _ in range(count):
                copy(address, host)
            backend.synchronize()

        return repeat

    with backend.active():
        found = {"allocation": seconds_of(allocate)}
        if backend.hardware.warp > 1:
            with backend.workspace(size) as address:
                found["upload"] = seconds_each(copy_with(backend.upload, address))
                found["download"] = seconds_each(copy_with(backend.download, address))
    return found


def launch(backends: Backends, place: str, size: int = 1) -> Seconds:
    """Of an empty kernel, whatever the size. Each operation's time includes its own launches."""
    backend = backends.at(place)
    threads = backend.hardware.processors if place == CORES else 1
    with backend.active(), backend.workspace(4) as address:
        module, arguments = backend.load(PROBE), ProbeArguments(address)

        def repeat(count: int) -> None:
            for _ in range(count):
                module.launch("probe", threads, threads, arguments)
            backend.synchronize()

        return {"launch": seconds_each(repeat)}


def wake(backends: Backends, place: str) -> None:
    """Threads that have slept may share a core at first, and an idle GPU runs slowly."""
    until = time.perf_counter() + _WAKING_SECONDS
    while time.perf_counter() < until:
        launch(backends, place)


def time_function(request: Request, points_in_a_generation: int) -> PythonCost | None:
    """A Python objective's time is never cached, since what it reads may change."""
    function, problem = request.function, request.problem
    if function is None:
        return None
    lower, upper = problem.box.asked.T
    rng = np.random.default_rng(1)

    def sample(count: int) -> float:
        drawn = rng.uniform(lower, upper, (count, problem.dim)).astype(problem.dtype)
        points = problem.box.rounded(drawn)

        def repeat(times: int) -> None:
            for _ in range(times):
                function.evaluate(points.copy(), [])

        return seconds_each(repeat)

    found: list[Point] = []
    with function.ready():
        count = function.at_once
        first = seconds_of(lambda: sample(count))  # it may start workers, or compile
        while True:
            times = [sample(count)]
            times += [sample(count) for _ in range(_REPEATS - 1) if times[0] < 4 * _ENOUGH_SECONDS]
            found.append(Point(1, count, float(np.median(times)), float(np.ptp(times)) / 2))
            large = count >= points_in_a_generation or count * problem.dim > _MOST_VARIABLES
            if large or times[0] >= _ENOUGH_SECONDS:
                break
            count = min(4 * count, points_in_a_generation)
    start = Time(first).less(Time(found[0].seconds)) if function.at_once > 1 else Time(0)
    return PythonCost(Timings(found), start)


@contextmanager
def _running_swarm(workload: Workload, backends: Backends, mapping: Mapping) -> Iterator[Swarm]:
    request = workload._replace(generations=MOST_GENERATIONS).request(mapping)
    with (
        place_shared_swarm(request, backends.cpu, backends.at(GPU))
        if mapping.uses_gpu
        else place_swarm(request, backends.cpu)
    ) as swarm:
        plan = swarm.job.plan
        assert isinstance(plan, Mapped)
        swarm.enqueue_all(Mapped.launches(plan, 0, 1))  # both copies of pBest
        yield swarm


def _operation_seconds(swarm: Swarm, *names: str) -> float:
    plan, done = swarm.job.plan, 1
    assert isinstance(plan, Mapped)
    steps = [step for name in names for step in plan.steps_of(name)]

    def repeat(count: int) -> None:
        nonlocal done
        swarm.enqueue_all(plan.launches_of(steps, done + 1, done + count))
        done += count

    return seconds_each(repeat)


def _seconds_within_generations(swarm: Swarm, names: tuple[str, ...]) -> Seconds:
    """Repeated alone, an operation would find its rows in the cache, and nothing to improve.

    On the host a launch returns when it is done, so the clock can be read between two.
    """
    plan = swarm.job.plan
    assert isinstance(plan, Mapped)
    owners = {step: name for name in names for step in plan.steps_of(name)}
    spent, generations = dict.fromkeys(names, 0.0), 0

    def clocked() -> Iterator[Launch]:
        nonlocal generations
        before = time.perf_counter()
        until = before + _SHORT_SECONDS
        for launch in plan.launches_of(owners, 2, MOST_GENERATIONS):
            if launch.generation > generations + 1:
                if generations and before >= until:
                    return
                generations += 1
            yield launch
            now = time.perf_counter()
            spent[owners[launch.kernel]] += now - before
            before = now

    swarm.enqueue_all(clocked())
    return {name: seconds / generations for name, seconds in spent.items()}


def _generation_seconds(
    workload: Workload, backends: Backends, mapping: Mapping, start: float
) -> float:
    """From a whole call, which is long enough to outweigh its start."""
    generations, wanted = 2, max(_LEAST_RUN_SECONDS, 1.5 * start)
    while True:
        seconds = _warm_seconds(workload, backends, mapping, generations)
        each = max(seconds - start, seconds / 10) / generations
        if seconds >= wanted or generations == _MOST_GENERATIONS:
            return each
        generations = min(_MOST_GENERATIONS, max(2 * generations, math.ceil(1.5 * wanted / each)))


def _warm_seconds(
    workload: Workload, backends: Backends, mapping: Mapping, generations: int
) -> float:
    """A first call also makes its job. And it learns its pace, which shows only if it is short."""
    call, started = partial(workload.run, mapping, backends, generations), time.perf_counter()
    making = call().compile_seconds
    first = time.perf_counter() - started
    return first - making if first - making > 5 * _SHORT_SECONDS else min(first, seconds_of(call))
