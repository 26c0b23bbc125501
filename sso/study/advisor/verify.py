"""Runs the mappings, to set what they take beside what was predicted."""

import statistics
import time
from collections.abc import Iterator

from sso.checkpoint import digest_of
from sso.continuous.calibration.model import Model
from sso.continuous.mapping import Mapping
from sso.result import Record
from sso.study.advisor.compiles import compile_all
from sso.study.advisor.question import Bench, Question

LONGEST_SECONDS = 10.0  # a mapping that would take longer runs fewer generations
_SECONDS_FOR_REPEATS = 0.1
_MOST_REPEATS = 5


def verify(
    question: Question, bench: Bench, model: Model, mappings: list[Mapping]
) -> Iterator[Record]:
    """`same_bits` compares each with the first that ran as many generations, if there is one."""
    compile_all(((question, mapping) for mapping in mappings), bench)
    outcomes: dict[int, str] = {}
    for mapping in mappings:
        share = min(1, LONGEST_SECONDS / model.time(mapping).seconds)
        generations = min(question.generations, max(2, int(question.generations * share)))
        question.run(mapping, bench, 0)  # it allocates
        seconds, outcome = _warm_call(question, bench, mapping, generations)
        if generations < question.generations:
            start, _ = _warm_call(question, bench, mapping, 0)
            seconds = start + max(0, seconds - start) * question.generations / generations
        comparable = generations == question.generations or generations in outcomes
        same_bits = outcomes.setdefault(generations, outcome) == outcome
        yield Record(
            measured=seconds,
            measured_generations=generations,
            same_bits=same_bits if comparable else None,
        )


def _warm_call(
    question: Question, bench: Bench, mapping: Mapping, generations: int
) -> tuple[float, str]:
    times: list[float] = []
    while len(times) < _MOST_REPEATS and sum(times) < _SECONDS_FOR_REPEATS:
        started = time.perf_counter()
        result = question.run(mapping, bench, generations)
        times.append(time.perf_counter() - started)
    return statistics.median(times), digest_of(result.run_x, result.run_fun, result.history)
