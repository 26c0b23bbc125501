"""Processes that share the evaluations of a Python function.

loky starts them afresh, since CUDA does not survive a fork. It can send them a lambda or a
notebook's function, needs no `__main__` guard, and reports a worker that crashes.
"""

import pickle
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from sso.checks import whole_number
from sso.continuous.bounds import Reals
from sso.errors import SettingError
from sso.runtime.host import usable_threads

MOST_WORKERS = 1024
_SHARES_FOR_A_WORKER = 4  # so that one slow point does not hold up many

_function: Callable[[Reals], Any]  # in a worker


def check_workers(workers: object) -> int:
    count = whole_number("workers", workers, -1, MOST_WORKERS)
    if count == 0:
        raise SettingError("workers must be a count from 1, -1 for all cores, or a map function")
    return usable_threads() if count == -1 else count


@contextmanager
def worker_pool(
    function: Callable[[Reals], Any], count: int
) -> Iterator[Callable[[Reals], Iterable[Any]]]:
    """Gives a function that evaluates rows of points, in order."""
    import cloudpickle
    import loky

    try:
        pickled = cloudpickle.dumps(function)
    except (TypeError, ValueError, RuntimeError, pickle.PicklingError) as error:
        raise SettingError(
            f"the objective and its args cannot be sent to worker processes: {error}. "
            "Pass a thread pool's map as workers, or leave workers unset"
        ) from None
    pool = loky.ProcessPoolExecutor(count, initializer=_start_worker, initargs=(pickled,))

    def evaluate(points: Reals) -> Iterable[Any]:
        share = -(-len(points) // (_SHARES_FOR_A_WORKER * count))
        shares = [points[first : first + share] for first in range(0, len(points), share)]
        for future in [pool.submit(_evaluate_share, rows) for rows in shares]:
            yield from future.result()

    try:
        yield evaluate
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(pickled: bytes) -> None:
    global _function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process to handle
    _function = pickle.loads(pickled)


def _evaluate_share(points: Reals) -> list[Any]:
    return [_function(point) for point in points]
