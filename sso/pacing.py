"""The host's side of a long job: bounded launches, with signals heard between them."""

# `signal` wraps these calls in enum lookups, which would add a tenth to a small call's overhead.
import _signal as signal  # type: ignore[import-not-found]
import threading
from types import FrameType, TracebackType

SLICE_SECONDS = 0.08
_MOST_GROWTH = 32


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


class HeldInterrupt:
    """Turns the first Ctrl-C into a flag, so that no step is left half done. A second one raises.

    With `terminate_too`, SIGTERM is held as well, and ends the process when the block does.
    A program's own handlers are left alone.
    """

    heard = False
    impatient = False  # set during a long step that may be given up: then the first one raises
    _terminated = False

    def __init__(self, terminate_too: bool = False) -> None:
        self._usual = {signal.SIGINT: signal.default_int_handler}
        if terminate_too:
            self._usual[signal.SIGTERM] = signal.SIG_DFL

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
        again = self.heard and number == signal.SIGINT
        self.heard = True
        self._terminated |= number == signal.SIGTERM
        if again or self.impatient:
            self.impatient = False
            raise KeyboardInterrupt
