"""Compiles the kernels of many jobs side by side, before any of them is timed."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sso.continuous.calibration.profile import timing_name
from sso.continuous.job import Job
from sso.continuous.mapping import CORES, GPU, Mapping, all_on, fused_on
from sso.continuous.mixed import CardSide
from sso.continuous.tuner import tuner_for
from sso.runtime import cache
from sso.runtime.backend import Backend
from sso.runtime.host import usable_threads
from sso.runtime.render import KernelSource, render
from sso.study.advisor.probes import Seconds, seconds_of
from sso.study.advisor.question import Bench, Question


def compile_all(
    jobs: Iterable[tuple[Question, Mapping]], bench: Bench, timed: Question | None = None
) -> Seconds:
    """The kernels of `timed` are compiled even if they are in the cache. Gives their times."""
    builds: dict[KernelSource, Callable[[], float]] = {}
    names = {}
    for name, job, backend in _samples(timed, bench) if timed else ():
        builds[job.recipe], names[name] = partial(_build, job, backend, anew=True), job.recipe
    for question, mapping in jobs:
        for job, backend in _builds_of(question, mapping, bench):
            builds.setdefault(job.recipe, partial(_build, job, backend, anew=False))

    pool = ThreadPoolExecutor(usable_threads())
    try:
        seconds = dict(zip(builds, pool.map(lambda build: build(), builds.values()), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
    return {name: seconds[recipe] for name, recipe in names.items()}


def _samples(question: Question, bench: Bench) -> Iterator[tuple[str, Job, Backend]]:
    for place in (CORES, GPU) if bench.card else (CORES,):
        in_operations = all_on(place, question.algorithm.operations)
        for what, mapping in (("compile", in_operations), ("fused compile", fused_on(place))):
            yield timing_name(what, place), *_builds_of(question, mapping, bench)[-1]


def _builds_of(question: Question, mapping: Mapping, bench: Bench) -> list[tuple[Job, Backend]]:
    job, card = question.job(mapping, bench), bench.at(GPU)
    if not mapping.uses_gpu:
        return [(job, bench.host)]
    if mapping.fused:
        return [(job, card)]
    return [(job, bench.host), (CardSide.job_for(job, card.hardware), card)]


def _build(job: Job, backend: Backend, anew: bool) -> float:
    seconds = 0.0
    with backend.active():
        if anew:
            with cache.rebuilding():
                seconds = seconds_of(lambda: backend.build(render(job.recipe).text))
        backend.load(tuner_for(job, backend).fit(job, backend).recipe)
    return seconds
