"""Objectives that are Python functions: of one point, or of a row for each particle."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from sso.checks import flag, one_of
from sso.continuous.bounds import Reals
from sso.continuous.device_arrays import LIBRARIES
from sso.continuous.returns import ROWS_NOT_COLUMNS, one_value, value_for_each_row
from sso.continuous.workers import check_workers, worker_pool
from sso.errors import SettingError

Map = Callable[[Callable[[Reals], Any], Iterable[Reals]], Iterable[Any]]


class PythonFunction:
    def __init__(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        vectorized: bool,
        workers: int | Map,
        arrays: str,
    ) -> None:
        self.function, self.args = function, args
        self.arrays = one_of("arrays", arrays, LIBRARIES)
        self.vectorized = flag("vectorized", vectorized) or arrays != "numpy"
        self._call = partial(_with_args, function, args) if args else function
        self._workers = workers if callable(workers) else check_workers(workers)
        self._shared: Callable[[Reals], Iterable[Any]] | None = None
        if self.vectorized and workers != 1:
            raise SettingError(
                "a vectorized objective takes all points at once; leave workers unset"
            )

    @property
    def name(self) -> str:
        named = self.function.func if isinstance(self.function, partial) else self.function
        return str(getattr(named, "__name__", type(named).__name__)).strip("<>")

    @property
    def at_once(self) -> int:
        """How many points its workers take side by side, as far as we know."""
        return 1 if callable(self._workers) else self._workers

    @contextmanager
    def ready(self) -> Iterator[None]:
        """Any worker processes live as long as this block."""
        if callable(self._workers):
            self._shared = partial(self._workers, self._call)
            yield
        elif self._workers > 1:
            try:
                with worker_pool(self._call, self._workers) as self._shared:
                    yield
            finally:
                self._shared = None
        else:
            yield

    def evaluate(self, points: Any, values: list[Any], deadline: float = math.inf) -> None:
        """Adds the points' values to the list, which so keeps those that were found before an
        interrupt or the deadline. A vectorized function adds one array."""
        if self.vectorized:
            values.append(self._evaluate_rows(points))
            return
        timed = deadline < math.inf
        # Not through map(), which would take the function's StopIteration for the end.
        for item in self._shared(points) if self._shared else points:
            value = item if self._shared else self._call(item)
            values.append(value if isinstance(value, float) else one_value(value))
            if timed and time.perf_counter() >= deadline:
                return
        if len(values) != len(points):
            raise SettingError(f"workers gave {len(values)} values for {len(points)} points")

    def values_at(self, points: Any) -> Reals:
        values: list[Any] = []
        self.evaluate(points, values)
        return np.ravel(values)

    def _evaluate_rows(self, points: Any) -> Reals:
        rows, dim = points.shape
        try:
            returned = self._call(points)
        except (ValueError, IndexError) as error:
            if hasattr(error, "add_note") and any(map(str(error).count, _SIGNS_OF_COLUMNS)):
                error.add_note(ROWS_NOT_COLUMNS)
            raise
        return value_for_each_row(returned, rows, dim)


_SIGNS_OF_COLUMNS = ("to unpack", "broadcast", "out of bounds", "mismatch", "not aligned")


def _with_args(function: Callable[..., Any], args: tuple[Any, ...], x: Any) -> Any:
    return function(x, *args)
