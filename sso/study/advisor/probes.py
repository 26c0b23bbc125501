"""Each probe times some work at one size, and gives the seconds by name."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

import numpy as np

from sso.continuous.calibration.model import alternating, fused_work
from sso.continuous.engines.mapped import Mapped
from sso.continuous.engines.plan import Launch
from sso.continuous.mapping import CORES, FUSED, GPU, THREAD, Mapping, all_on, fused_on
from sso.continuous.mixed import CardSide
from sso.continuous.swarm import Swarm, place_swarm
from sso.runtime.backend import PROBE, Backend, ProbeArguments
from sso.stopping import MOST_GENERATIONS
from sso.study.advisor.question import Bench, Question

Seconds = dict[str, float]

_LEAST_SAMPLE_SECONDS = 3e-4
_SHORT_SECONDS = 2e-3
_WAKING_SECONDS = 0.02
_LEAST_RUN_SECONDS = 3e-3
_MOST_GENERATIONS = 2000
_PAGE_BYTES = 4096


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


def operations(question: Question, bench: Bench, place: str) -> Seconds:
    """Each operation alone, and a call that makes only the first population."""
    mapping = all_on(place, question.algorithm.operations)
    start = _warm_seconds(question, bench, mapping, 0)
    with _under_way(question, bench, mapping) as swarm:
        if place == GPU:
            each = {name: _operation_seconds(swarm, name) for name in mapping.operations}
        else:
            each = _seconds_within_generations(swarm, mapping.operations)
    if place == THREAD and swarm.job.shape.hosted:
        whole = _generation_seconds(question, bench, mapping, start)
        each["turn"] = max(whole - sum(each.values()), whole / 100)
    return {"start": start, **each}


def round_trip(first: str, question: Question, bench: Bench, place: str) -> Seconds:
    """A generation whose rows go from one place to another and back."""
    name, mapping = alternating(question.algorithm.operations, first, place)
    with _under_way(question, bench, mapping) as swarm:
        return {name: _operation_seconds(swarm, *mapping.operations)}


def fused_engine(question: Question, bench: Bench, place: str) -> Seconds:
    mapping = fused_on(place)
    start = _warm_seconds(question, bench, mapping, 0)
    return {
        "fused start": start,
        FUSED: _generation_seconds(question, bench, mapping, start),
        "fused work": fused_work(question.shape(), bench.at(place).hardware),
    }


def memory(backend: Backend, size: int) -> Seconds:
    """A fresh buffer, and on a card a copy each way."""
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


def launch(bench: Bench, place: str) -> Seconds:
    """Of a kernel that does nothing. Each operation's time includes its own launches."""
    backend = bench.at(place)
    threads = backend.hardware.processors if place == CORES else 1
    with backend.active(), backend.workspace(4) as address:
        module, arguments = backend.load(PROBE), ProbeArguments(address)

        def repeat(count: int) -> None:
            for _ in range(count):
                module.launch("probe", threads, threads, arguments)
            backend.synchronize()

        return {"launch": seconds_each(repeat)}


def wake(bench: Bench, place: str) -> None:
    """Threads that have slept may share a core at first, and an idle card runs slowly."""
    until = time.perf_counter() + _WAKING_SECONDS
    while time.perf_counter() < until:
        launch(bench, place)


@contextmanager
def _under_way(question: Question, bench: Bench, mapping: Mapping) -> Iterator[Swarm]:
    job = question._replace(generations=MOST_GENERATIONS).job(mapping, bench)
    inputs = question.task().inputs
    card = CardSide.build(job, bench.at(GPU)) if mapping.uses_gpu else None
    with (
        place_swarm(job, 1, bench.host) as host,
        card.joined_to(host, 1, inputs) if card else nullcontext(host) as swarm,
    ):
        swarm.take_inputs(inputs)
        plan = job.plan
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


def _generation_seconds(question: Question, bench: Bench, mapping: Mapping, start: float) -> float:
    """From a whole call, which is long enough to outweigh its start."""
    generations, wanted = 2, max(_LEAST_RUN_SECONDS, 1.5 * start)
    while True:
        seconds = _warm_seconds(question, bench, mapping, generations)
        each = max(seconds - start, seconds / 10) / generations
        if seconds >= wanted or generations == _MOST_GENERATIONS:
            return each
        generations = min(_MOST_GENERATIONS, max(2 * generations, math.ceil(1.5 * wanted / each)))


def _warm_seconds(question: Question, bench: Bench, mapping: Mapping, generations: int) -> float:
    """A first call also plans, and learns its pace, which shows only if it is short."""
    call = partial(question.run, mapping, bench, generations)
    first = seconds_of(call)
    return first if first > 5 * _SHORT_SECONDS else min(first, seconds_of(call))
