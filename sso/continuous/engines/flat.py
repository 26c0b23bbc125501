"""Launches kernels/swarm/engines/flat.cpp."""

from collections.abc import Iterator

from sso.continuous.engines.plan import (
    Launch,
    Plan,
    chunks_in_row,
    power_of_two_from,
    threads_worth_waking,
)
from sso.continuous.layout import Shape
from sso.runtime.backend import Hardware


class Flat(Plan):
    engine = "fused"
    form = "flat"
    source = "swarm/engines/flat.cpp"
    last_resort = True

    def __init__(self, shape: Shape, hardware: Hardware) -> None:
        self.lanes = self.max_block = 1
        self.chunks = power_of_two_from(chunks_in_row(shape, 1))
        self._kernel = "run_sequential" if shape.sequential else "run_flat"
        across_runs = min(shape.runs, hardware.processors)
        within_run = threads_worth_waking(shape, shape.pop, hardware)
        if within_run > across_runs and not shape.sequential:
            self._blocks, self._threads = 1, within_run
        else:
            self._blocks, self._threads = shape.runs, across_runs

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        yield Launch(self._kernel, self._blocks, self._threads, first, last)
