"""The host's side of a long job: bounded launches, with progress and Ctrl-C between them."""

# `signal` wraps these calls in enum lookups, which would add a tenth to a small call's overhead.
import _signal as signal  # type: ignore[import-not-found]
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from types import FrameType, TracebackType

SLICE_SECONDS = 0.08
_MOST_GROWTH = 32
_PROGRESS_DELAY_SECONDS = 1.0
_NO_BAR = nullcontext(lambda done: None)


class Pace:
    """How many steps of one kind of job fit in a slice. It starts at one and learns."""

    def __init__(self) -> None:
        self.steps = 1

    def observe(self, steps: int, seconds: float) -> None:
        fitting = int(steps * SLICE_SECONDS / max(seconds, 1e-9))
        self.steps = max(1, min(fitting, max(self.steps, _MOST_GROWTH * steps)))


class HeldInterrupt:
    """Turns the first Ctrl-C into a flag, so that no step is left half done. A second one raises.

    A program's own SIGINT handler is left alone.
    """

    heard = False

    def __enter__(self) -> "HeldInterrupt":
        self._installed = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if self._installed:
            signal.signal(signal.SIGINT, self._hear)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._installed:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _hear(self, number: int, frame: FrameType | None) -> None:
        if self.heard:
            raise KeyboardInterrupt
        self.heard = True


def run_in_slices(
    advance: Callable[[int, int], None],
    last_step: int,
    pace: Pace,
    interrupt: HeldInterrupt,
    progress: bool,
) -> int:
    """Calls `advance(first, last)` over steps 0 to `last_step`, and returns the last one done."""
    done = -1
    wanted = progress and sys.stderr is not None and sys.stderr.isatty()
    with _progress_bar(last_step) if wanted else _NO_BAR as show:
        while done < last_step and not (interrupt.heard and done >= 0):
            last = min(done + pace.steps, last_step)
            started = time.perf_counter()
            advance(done + 1, last)
            pace.observe(last - done, time.perf_counter() - started)
            done = last
            show(done)
    return done


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[int], object]]:
    from tqdm import tqdm

    with tqdm(
        total=total,
        unit=" generations",
        unit_scale=True,
        delay=_PROGRESS_DELAY_SECONDS,
        leave=False,
    ) as bar:
        yield lambda done: bar.update(done - bar.n)
