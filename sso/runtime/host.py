"""What this process may use of the machine: its processor, threads and memory."""

import contextlib
import math
import os
import platform
import re
from pathlib import Path

_CGROUP_ROOT = Path("/sys/fs/cgroup")


def processor_name() -> str:
    found = re.search(r"^model name\s*:\s*(.+)", _text(Path("/proc/cpuinfo")), re.MULTILINE)
    return found[1] if found else platform.processor() or platform.machine()


def usable_threads() -> int:
    """OMP_NUM_THREADS if set; else the CPUs that affinity and a container's quota allow."""
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    affinity = getattr(os, "sched_getaffinity", None)
    threads = len(affinity(0)) if affinity else os.cpu_count() or 1
    for limit in _cgroup_limits("cpu.max"):
        quota, period = map(int, limit.split())
        threads = min(threads, math.ceil(quota / period))
    return threads


def free_memory() -> int:
    """Available memory, or the limit of a container or batch job if that is lower."""
    import psutil

    return min([int(psutil.virtual_memory().available), *map(int, _cgroup_limits("memory.max"))])


def _cgroup_limits(name: str) -> list[str]:
    """The limits that this process's control group (version 2) and its ancestors set."""
    found = re.search(r"^0::/(.*)", _text(Path("/proc/self/cgroup")), re.MULTILINE)
    group = Path(found[1] if found else "")
    limits = (_text(_CGROUP_ROOT / folder / name) for folder in (group, *group.parents))
    return [limit for limit in limits if limit[:1].isdecimal()]


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(errors="replace")
    return ""
