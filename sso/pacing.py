"""The host's side of a long job: bounded launches, with signals heard between them."""

# `signal` wraps these calls in enum lookups, which would add a tenth to a small call's overhead.
import _signal as signal  # type: ignore[import-not-found]
import math
import threading
import time
from types import FrameType, TracebackType

SLICE_SECONDS = 0.08
_MOST_GROWTH = 32
_SAME_PRESS_SECONDS = 0.2


class Pace:
    """How many steps of one kind of job fit in a slice. It starts at one and learns."""

    steps = 1

    def steps_within(self, seconds: float) -> int:
        if seconds >= SLICE_SECONDS:
            return self.steps
        return max(1, int(self.steps * seconds / SLICE_SECONDS))

    def observe(self, steps: int, seconds: float) -> None:
        fitting = int(steps * SLICE_SECONDS / max(seconds, 1e-9))
        self.steps = max(1, min(fitting, max(self.steps, _MOST_GROWTH * steps)))


class Terminated(KeyboardInterrupt):
    """SIGTERM, for a caller that has something to save."""


def raise_terminated(number: int, frame: FrameType | None) -> None:
    signal.signal(number, signal.SIG_IGN)  # `timeout` and job launchers send two
    raise Terminated


class HeldInterrupt:
    """Turns the first Ctrl-C into a flag, so that no step is left half done. A second one raises.

    If there is something `to_save`, SIGTERM is held as well, and ends the process when the block
    does. And a quick repeat counts as the same press, since `timeout` and job launchers send two.
    A program's own handlers are left alone.
    """

    heard = False
    impatient = False  # set during a long step that may be given up: then the first one raises
    deaf = False  # set during a step that must not be given up: then none raises
    _terminated = False
    _same_press_until = -math.inf

    def __init__(self, to_save: bool = False) -> None:
        self._to_save = to_save
        self._usual = {signal.SIGINT: signal.default_int_handler}
        if to_save:
            is_ours = signal.getsignal(signal.SIGTERM) is raise_terminated
            self._usual[signal.SIGTERM] = raise_terminated if is_ours else signal.SIG_DFL

    def __enter__(self) -> "HeldInterrupt":
        self._held = []
        if threading.current_thread() is threading.main_thread():
            for number, usual in self._usual.items():
                if signal.getsignal(number) == usual:
                    signal.signal(number, self._hear)
                    self._held.append(number)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        for number in self._held:
            signal.signal(number, self._usual[number])
        if self._terminated:
            signal.raise_signal(signal.SIGTERM)

    def _hear(self, number: int, frame: FrameType | None) -> None:
        now = time.monotonic()
        again = self.heard and number == signal.SIGINT and now > self._same_press_until
        if self._to_save and not self.heard:
            self._same_press_until = now + _SAME_PRESS_SECONDS
        self.heard = True
        self._terminated |= number == signal.SIGTERM
        if (again or self.impatient) and not self.deaf:
            self.impatient = False
            raise KeyboardInterrupt
