"""A progress bar for a terminal or a notebook. A short call never draws it, or imports tqdm."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any, TextIO

_DELAY_SECONDS = 1.0
_REDRAW_SECONDS = 0.25


class Progress:
    def __init__(self, wanted: bool | None, total: int | None) -> None:
        """With `wanted` None, only a notebook gets the bar."""
        self._stream = _stream(wanted)
        self._total, self._bar = total, None
        self._due = time.perf_counter() + _DELAY_SECONDS if self._stream else math.inf

    def show(self, done: int, now: float, best: Callable[[], float]) -> None:
        if now < self._due:
            return
        self._due = now + _REDRAW_SECONDS
        bar = self._bar = self._new_bar(done) if self._bar is None else self._bar
        bar.set_postfix_str(f"best {best():.8g}", refresh=False)
        bar.update(done - bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _new_bar(self, done: int) -> Any:
        from tqdm import tqdm

        return tqdm(
            total=self._total,
            initial=done,
            unit=" generations",
            unit_scale=True,
            miniters=0,
            mininterval=0,
            leave=False,
            file=self._stream,
        )


def _stream(wanted: bool | None) -> TextIO | None:
    if wanted is None or wanted:
        shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
        if hasattr(shell, "kernel"):
            return sys.stdout  # a notebook paints standard error red
    return sys.stderr if wanted and sys.stderr is not None and sys.stderr.isatty() else None
