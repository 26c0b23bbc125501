"""Times the kernels: every probe over a series of sizes, and whole runs to verify a prediction."""

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from sso.checkpoint import digest_of
from sso.continuous.job import compile_job, plan_job
from sso.continuous.mappings.calibration import (
    Machine,
    Point,
    Profile,
    Subject,
    Timings,
    holds_for_any_dim,
    timing_name,
)
from sso.continuous.mappings.known_answers import Fingerprint
from sso.continuous.mappings.mapping import GPU, THREAD, Mapping, all_on, fused_on
from sso.continuous.mappings.prediction import Model
from sso.continuous.request import Request
from sso.continuous.state import schema_of
from sso.result import HISTORY_CAPACITY, Record
from sso.runtime import cache
from sso.runtime.backend import Backend
from sso.runtime.host import side_by_side, usable_threads
from sso.runtime.render import KernelSource, render
from sso.study.advisor import probes
from sso.study.advisor.probes import Backends, Seconds, Workload, seconds_of

_POWERS_OF_FOUR = tuple(4**k for k in range(14))


class Grid(NamedTuple):
    dims: tuple[int, ...] = (4, 24, 132, 728)  # each costs two compiles on a CPU
    pops: tuple[int, ...] = _POWERS_OF_FOUR[1:11]
    copies: tuple[int, ...] = _POWERS_OF_FOUR[4:]  # in bytes
    most_on_cpu: int = 2**23  # variables in a swarm
    most_on_gpu: int = 2**26
    passes: int = 3


GRID = Grid()

_SHARE_OF_MEMORY = 1 / 4
_ENOUGH_SECONDS = 3e-3  # a series ends at a generation this long, once time grows with size
_IN_PROPORTION = 0.6
# Nothing is timed again after this long. A host of few threads trades some accuracy for the wait.
_MOST_SECONDS, _MOST_SECONDS_ON_FEW_THREADS, _FEW_THREADS = 25, 15, 4
_NOT_OF_A_GENERATION = ("start", "fused start", "fused work")

# For `verify_mappings`. A mapping that would take longer runs fewer generations.
_LONGEST_SECONDS = 10.0
_SECONDS_FOR_REPEATS = 0.1
_MOST_REPEATS = 5

Probe = Callable[[Workload, Backends, str], Seconds]


class Series(NamedTuple):
    """A probe at growing sizes."""

    place: str
    dim: int
    sizes: Sequence[int]
    probe: Callable[[int], Seconds]
    may_end_early: bool = True


def calibrate(workload: Workload, backends: Backends) -> Profile:
    allowed = _MOST_SECONDS if usable_threads() > _FEW_THREADS else _MOST_SECONDS_ON_FEW_THREADS
    signature, deadline = workload.signature(), time.perf_counter() + allowed
    sized = _at_each_dim(workload, holds_for_any_dim(signature.objective))
    machine = Machine.of(backends.cpu, backends.gpu)
    pops = {
        (dim, place): _pops_that_fit(each, machine, place)
        for dim, each in sized.items()
        for place in backends.places
    }
    # On a GPU, nearly every size has a fused kernel of its own, and a thread compiles one.
    thinned = partial(_spaced, count=max(2, usable_threads() * len(GRID.dims) // len(sized)))
    fused_pops = {key: thinned(sizes) if key[1] == GPU else sizes for key, sizes in pops.items()}
    needed = [
        (sized[dim].with_pop(pop), mapping)
        for (dim, place), sizes in fused_pops.items()
        for pop in (sizes if place == GPU else sizes[:1])
        for mapping in (all_on(place, workload.algorithm.operations), fused_on(place))
    ]
    middle = list(sized.values())[len(sized) // 2]
    compiles = compile_all(needed, backends, timed=middle.with_pop(GRID.pops[0]))

    all_series = [*_of_the_machine(backends, machine)]
    for (dim, place), sizes in pops.items():
        kinds: list[tuple[Probe, list[int]]] = [(probes.operations, sizes)]
        for first in backends.places[: backends.places.index(place)]:
            kinds.append((partial(probes.round_trip, first), pops[dim, first]))
        kinds += [(probes.fused_engine, fused_pops[dim, place])] * (place != THREAD)
        all_series += (
            Series(place, dim, its_sizes, partial(_at_pop, kind, sized[dim], backends, place))
            for kind, its_sizes in kinds
        )
    timings = {name: Timings([Point(1, 1, seconds, 0)]) for name, seconds in compiles.items()}
    timings |= measure(all_series, backends, deadline)
    fingerprint = Fingerprint.of(signature, workload.algorithm, machine.gpu is not None)
    return Profile(machine, Subject.of(signature, workload.algorithm), timings, fingerprint)


def measure(
    all_series: list[Series], backends: Backends, deadline: float = math.inf
) -> dict[str, Timings]:
    """Whole passes lie seconds apart, so their spread shows how steady the machine is."""
    samples: dict[tuple[str, int, int], list[float]] = defaultdict(list)
    all_series = sorted(all_series, key=lambda series: series.place)
    for number in range(GRID.passes):
        for index, series in enumerate(all_series):
            if number and time.perf_counter() > deadline:
                break
            if index == 0 or series.place != all_series[index - 1].place:
                probes.wake(backends, series.place)
            measured = dict(_one_pass(series))
            all_series[index] = series._replace(sizes=list(measured), may_end_early=False)
            for size, found in measured.items():
                for what, seconds in found.items():
                    samples[timing_name(what, series.place), series.dim, size].append(seconds)
    points = defaultdict(list)
    for (name, dim, size), values in samples.items():
        spread = (max(values) - min(values)) / 2
        points[name].append(Point(dim, size, statistics.median(values), spread))
    return {name: Timings(each) for name, each in points.items()}


def _one_pass(series: Series) -> Iterator[tuple[int, Seconds]]:
    # One thread has no idle processors to fill, so its time is in proportion from the first.
    last_rate = 0.0 if series.place == THREAD else float("inf")
    for size in series.sizes:
        yield size, (found := series.probe(size))
        seconds = sum(each for name, each in found.items() if name not in _NOT_OF_A_GENERATION)
        grows = seconds / size >= _IN_PROPORTION * last_rate
        if series.may_end_early and seconds >= _ENOUGH_SECONDS and grows:
            return
        last_rate = seconds / size


def _of_the_machine(backends: Backends, machine: Machine) -> Iterator[Series]:
    for place in backends.places:
        yield Series(place, 1, [1], partial(probes.launch, backends, place))
        if place != THREAD:
            sizes = [size for size in GRID.copies if size <= _memory_budget(machine)]
            yield Series(place, 1, sizes, partial(probes.memory, backends.at(place)), False)


def _at_each_dim(workload: Workload, any_dim: bool) -> dict[int, Workload]:
    """With one run, and with next to no work in place of a Python function."""
    signature, keywords = workload.signature(), workload.keywords
    if signature.objective.in_python:
        keywords = keywords | {
            "objective": _first_column,
            "args": (),
            "vectorized": True,
            "workers": 1,
        }
    if not any_dim:
        return {signature.dim: workload._replace(keywords=keywords, runs=1)}
    plain = {"objective": keywords["objective"], "bounds": None, "dtype": signature.dtype}
    return {dim: workload._replace(keywords=plain | {"dim": dim}, runs=1) for dim in GRID.dims}


def _first_column(points: Any) -> Any:
    return points[:, 0]


def _pops_that_fit(workload: Workload, machine: Machine, place: str) -> list[int]:
    signature = workload.signature()
    most = GRID.most_on_gpu if place == GPU and not signature.hosted else GRID.most_on_cpu
    # Allocating a buffer that is not kept would be timed as part of each call.
    budget = min(
        _memory_budget(machine),
        (machine.gpu if machine.gpu and place == GPU else machine.cpu).kept_bytes,
    )

    def fits(pop: int) -> bool:
        size = schema_of(signature._replace(pop=pop), HISTORY_CAPACITY).size
        return pop * signature.stride <= most and size <= budget

    return [GRID.pops[0], *filter(fits, GRID.pops[1:])]


def _spaced(sizes: list[int], count: int) -> list[int]:
    """At most so many, with both ends."""
    return sorted({sizes[round(k * (len(sizes) - 1) / (count - 1))] for k in range(count)})


def _memory_budget(machine: Machine) -> float:
    return _SHARE_OF_MEMORY * min(each.memory for each in machine if each)


def _at_pop(probe: Probe, workload: Workload, backends: Backends, place: str, pop: int) -> Seconds:
    return probe(workload.with_pop(pop), backends, place)


def verify_mappings(
    workload: Workload, backends: Backends, model: Model, mappings: list[Mapping]
) -> Iterator[Record]:
    """Runs the mappings, to set what they take beside what was predicted.

    `same_bits` compares each with the first that ran as many generations, if there is one.
    """
    compile_all(((workload, mapping) for mapping in mappings), backends)
    outcomes: dict[int, str] = {}
    for mapping in mappings:
        share = min(1, _LONGEST_SECONDS / model.time(mapping).seconds)
        generations = min(workload.generations, max(2, int(workload.generations * share)))
        workload.run(mapping, backends, 0)  # it allocates
        seconds, outcome = _warm_call(workload, backends, mapping, generations)
        if generations < workload.generations:
            start, _ = _warm_call(workload, backends, mapping, 0)
            seconds = start + max(0, seconds - start) * workload.generations / generations
        comparable = generations == workload.generations or generations in outcomes
        same_bits = outcomes.setdefault(generations, outcome) == outcome
        yield Record(
            measured=seconds,
            measured_generations=generations,
            same_bits=same_bits if comparable else None,
        )


def _warm_call(
    workload: Workload, backends: Backends, mapping: Mapping, generations: int
) -> tuple[float, str]:
    times: list[float] = []
    while len(times) < _MOST_REPEATS and sum(times) < _SECONDS_FOR_REPEATS:
        started = time.perf_counter()
        result = workload.run(mapping, backends, generations)
        times.append(time.perf_counter() - started - result.compile_seconds)
    return statistics.median(times), digest_of(result.run_x, result.run_fun, result.history)


def compile_all(
    runs: Iterable[tuple[Workload, Mapping]], backends: Backends, timed: Workload | None = None
) -> Seconds:
    """Compiles side by side, before anything is timed.

    The kernels of `timed` are compiled even if they are in the cache, and their times are returned.
    """
    builds: dict[KernelSource, Callable[[], float]] = {}
    names = {}

    def add(request: Request, backend: Backend, anew: bool) -> KernelSource:
        source = plan_job(request, backend.hardware).source
        builds.setdefault(source, partial(_build, request, backend, source if anew else None))
        return source

    if timed:
        for place in backends.places[1:]:
            in_operations = all_on(place, timed.algorithm.operations)
            for what, mapping in (("compile", in_operations), ("fused compile", fused_on(place))):
                share = timed.shares(mapping, backends)[-1]
                names[timing_name(what, place)] = add(*share, anew=True)
    for workload, mapping in runs:
        for share in workload.shares(mapping, backends):
            add(*share, anew=False)
    seconds = dict(zip(builds, side_by_side(builds.values()), strict=True))
    return {name: seconds[source] for name, source in names.items()}


def _build(request: Request, backend: Backend, timed: KernelSource | None) -> float:
    seconds = 0.0
    if timed:
        with backend.active(), cache.rebuilding():
            seconds = seconds_of(lambda: backend.build(render(timed).text))
    compile_job(request, backend)
    return seconds
