"""What this process may use of the machine: its processor, threads and memory."""

import contextlib
import os
import platform
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_CGROUP_ROOT = Path("/sys/fs/cgroup")


def processor_name() -> str:
    found = re.search(r"^model name\s*:\s*(.+)", _text(Path("/proc/cpuinfo")), re.MULTILINE)
    return found[1] if found else platform.processor() or platform.machine()


def usable_threads() -> int:
    """OMP_NUM_THREADS if set; else the CPUs that affinity and a container's quota allow."""
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    from loky import cpu_count

    return int(cpu_count())


def side_by_side(calls: Iterable[Callable[[], T]]) -> list[T]:
    """Their results, from a thread for each CPU. It is for calls that wait for a compiler."""
    pool = ThreadPoolExecutor(usable_threads())
    try:
        return list(pool.map(lambda call: call(), calls))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C waits for no queue


def free_memory() -> int:
    """Available memory, or the limit of a container or batch job if that is lower."""
    import psutil

    return min([int(psutil.virtual_memory().available), *map(int, _memory_limits())])


def _memory_limits() -> list[str]:
    """The limits that this process's control group (version 2) and its ancestors set."""
    found = re.search(r"^0::/(.*)", _text(Path("/proc/self/cgroup")), re.MULTILINE)
    group = Path(found[1] if found else "")
    limits = (_text(_CGROUP_ROOT / folder / "memory.max") for folder in (group, *group.parents))
    return [limit for limit in limits if limit[:1].isdecimal()]


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(errors="replace")
    return ""
