"""Measures a profile: every probe, on a ladder of sizes, in several passes."""

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from sso.continuous.calibration.keys import Machine, Subject, holds_for_any_dim
from sso.continuous.calibration.profile import Profile, timing_name
from sso.continuous.calibration.timings import Point, Timings
from sso.continuous.layout import lay_out
from sso.continuous.mapping import GPU, THREAD, all_on, fused_on
from sso.result import HISTORY_CAPACITY
from sso.runtime.host import usable_threads
from sso.study.advisor import probes
from sso.study.advisor.compiles import compile_all
from sso.study.advisor.probes import Seconds
from sso.study.advisor.question import Bench, Question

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
_ENOUGH_SECONDS = 3e-3  # a ladder ends at a generation this long, once time grows with size
_IN_PROPORTION = 0.6
# Nothing is timed again after this long. A host of few threads trades some accuracy for the wait.
_MOST_SECONDS, _MOST_SECONDS_ON_FEW_THREADS, _FEW_THREADS = 25, 15, 4
_NOT_OF_A_GENERATION = ("start", "fused start", "fused work")


Probe = Callable[[Question, Bench, str], Seconds]


class Ladder(NamedTuple):
    place: str
    dim: int
    sizes: Sequence[int]
    probe: Callable[[int], Seconds]
    may_end_early: bool = True


def calibrate(question: Question, bench: Bench) -> Profile:
    allowed = _MOST_SECONDS if usable_threads() > _FEW_THREADS else _MOST_SECONDS_ON_FEW_THREADS
    problem, deadline = question.task().problem, time.perf_counter() + allowed
    sized = _at_each_dim(question, holds_for_any_dim(problem.objective))
    machine = Machine.of(bench.host, bench.card)
    pops = {
        (dim, place): _pops_that_fit(each, machine, place)
        for dim, each in sized.items()
        for place in bench.places
    }
    # On a card, nearly every size has a fused kernel of its own, and a thread compiles one.
    thinned = partial(_spaced, count=max(2, usable_threads() * len(GRID.dims) // len(sized)))
    fused_pops = {key: thinned(sizes) if key[1] == GPU else sizes for key, sizes in pops.items()}
    needed = [
        (sized[dim].with_pop(pop), mapping)
        for (dim, place), sizes in fused_pops.items()
        for pop in (sizes if place == GPU else sizes[:1])
        for mapping in (all_on(place, question.algorithm.operations), fused_on(place))
    ]
    middle = list(sized.values())[len(sized) // 2]
    compiles = compile_all(needed, bench, timed=middle.with_pop(GRID.pops[0]))

    ladders = [*_of_the_machine(bench, machine)]
    for (dim, place), sizes in pops.items():
        kinds: list[tuple[Probe, list[int]]] = [(probes.operations, sizes)]
        for first in bench.places[: bench.places.index(place)]:
            kinds.append((partial(probes.round_trip, first), pops[dim, first]))
        kinds += [(probes.fused_engine, fused_pops[dim, place])] * (place != THREAD)
        ladders += (
            Ladder(place, dim, rungs, partial(_at_pop, kind, sized[dim], bench, place))
            for kind, rungs in kinds
        )
    timings = {name: Timings([Point(1, 1, seconds, 0)]) for name, seconds in compiles.items()}
    timings |= climb(ladders, bench, deadline)
    return Profile(machine, Subject.of(problem, question.algorithm), timings)


def climb(ladders: list[Ladder], bench: Bench, deadline: float = math.inf) -> dict[str, Timings]:
    """Whole passes lie seconds apart, so their spread shows how steady the machine is."""
    samples: dict[tuple[str, int, int], list[float]] = defaultdict(list)
    ladders = sorted(ladders, key=lambda ladder: ladder.place)
    for number in range(GRID.passes):
        for index, ladder in enumerate(ladders):
            if number and time.perf_counter() > deadline:
                break
            if index == 0 or ladder.place != ladders[index - 1].place:
                probes.wake(bench, ladder.place)
            climbed = dict(_rungs(ladder))
            ladders[index] = ladder._replace(sizes=list(climbed), may_end_early=False)
            for size, found in climbed.items():
                for what, seconds in found.items():
                    samples[timing_name(what, ladder.place), ladder.dim, size].append(seconds)
    points = defaultdict(list)
    for (name, dim, size), values in samples.items():
        spread = (max(values) - min(values)) / 2
        points[name].append(Point(dim, size, statistics.median(values), spread))
    return {name: Timings(each) for name, each in points.items()}


def _rungs(ladder: Ladder) -> Iterator[tuple[int, Seconds]]:
    # One thread has no idle processors to fill, so its time is in proportion from the first.
    last_rate = 0.0 if ladder.place == THREAD else float("inf")
    for size in ladder.sizes:
        yield size, (found := ladder.probe(size))
        seconds = sum(each for name, each in found.items() if name not in _NOT_OF_A_GENERATION)
        grows = seconds / size >= _IN_PROPORTION * last_rate
        if ladder.may_end_early and seconds >= _ENOUGH_SECONDS and grows:
            return
        last_rate = seconds / size


def _of_the_machine(bench: Bench, machine: Machine) -> Iterator[Ladder]:
    for place in bench.places:
        yield Ladder(place, 1, [1], partial(_launch, bench, place))
        if place != THREAD:
            sizes = [size for size in GRID.copies if size <= _room(machine)]
            yield Ladder(place, 1, sizes, partial(probes.memory, bench.at(place)), False)


def _launch(bench: Bench, place: str, size: int) -> Seconds:
    return probes.launch(bench, place)


def _at_each_dim(question: Question, any_dim: bool) -> dict[int, Question]:
    """With one run, and with next to no work in place of a Python function."""
    problem, keywords = question.task().problem, question.keywords
    if problem.objective.in_python:
        keywords = keywords | {
            "objective": _first_column,
            "args": (),
            "vectorized": True,
            "workers": 1,
        }
    if not any_dim:
        return {problem.dim: question._replace(keywords=keywords, runs=1)}
    plain = {"objective": keywords["objective"], "bounds": None, "dtype": problem.dtype}
    return {dim: question._replace(keywords=plain | {"dim": dim}, runs=1) for dim in GRID.dims}


def _first_column(points: Any) -> Any:
    return points[:, 0]


def _pops_that_fit(question: Question, machine: Machine, place: str) -> list[int]:
    shape = question.shape()
    most = GRID.most_on_gpu if place == GPU and not shape.hosted else GRID.most_on_cpu
    # Allocating a buffer that is not kept would be timed as part of each call.
    room = min(
        _room(machine), (machine.gpu if machine.gpu and place == GPU else machine.cpu).kept_bytes
    )

    def fits(pop: int) -> bool:
        size = lay_out(shape._replace(pop=pop), HISTORY_CAPACITY, ()).size
        return pop * shape.stride <= most and size <= room

    return [GRID.pops[0], *filter(fits, GRID.pops[1:])]


def _spaced(sizes: list[int], count: int) -> list[int]:
    """At most so many, with both ends."""
    return sorted({sizes[round(k * (len(sizes) - 1) / (count - 1))] for k in range(count)})


def _room(machine: Machine) -> float:
    return _SHARE_OF_MEMORY * min(side.memory for side in machine if side)


def _at_pop(probe: Probe, question: Question, bench: Bench, place: str, pop: int) -> Seconds:
    return probe(question.with_pop(pop), bench, place)
