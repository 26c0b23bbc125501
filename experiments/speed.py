"""Times whole warm `minimize` calls beside SSO in JAX and in NumPy, and compares what they reach.

    python -m experiments.speed [--workloads paper batch] [--contenders cuda jax] [--json FILE]

Without a GPU or JAX, those rows say "not measured". It exits with 1 if any contender's mean best
value is far from the first one's, because its time would then mean nothing.
"""

import argparse
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import sso
from experiments.peers import numpy_sso
from experiments.workloads import WORKLOADS, Workload
from sso.files import check_writable, save

OURS: dict[str, dict[str, Any]] = {
    "cuda": {"backend": "cuda"},
    "cuda-staged": {"backend": "cuda", "engine": "staged"},
    "cpu-all": {"backend": "cpu"},
    "cpu-1": {"backend": "cpu", "threads": 1},
}
PEERS = ("jax", "numpy")
PEER_OF = {"cuda": "jax", "cuda-staged": "jax", "cpu-all": "numpy", "cpu-1": "numpy"}

REPEATS = 9
SECONDS_FOR_REPEATS = 3.0  # a slow contender gets fewer, and at least one
RUN_TO_RUN_DEVIATION = 0.12  # of the best value, as a share of it: Table 6 of the paper


class Contender(NamedTuple):
    device: str
    warm_up: Callable[[Workload], str]  # compiles, and returns a remark
    best_values: Callable[[Workload, int], Any]


@dataclass
class Timing:
    workload: str
    contender: str
    device: str
    remark: str
    seconds: list[float]
    runs: int
    mean_best: float

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def our_contender(hardware: dict[str, Any]) -> Contender:
    def warm_up(workload: Workload) -> str:
        result = workload.run(0, **hardware)
        words = result.memory_bytes / 4 / (workload.runs * workload.pop) - 2 * workload.dim
        return f"{result.form}; x, pBest and {words:.1f} words a particle"

    device = Workload(1, 1, 0).run(0, **hardware).device
    return Contender(device, warm_up, lambda workload, seed: workload.run(seed, **hardware).run_fun)


def peer_contender(name: str) -> Contender:
    if name == "numpy":
        return Contender(
            "one CPU thread", lambda _: f"NumPy {np.__version__}", numpy_sso.best_values
        )
    # Otherwise JAX takes three quarters of the card at once.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    from experiments.peers import jax_sso

    def warm_up(workload: Workload) -> str:
        jax_sso.best_values(workload, 0)
        return f"JAX {jax.__version__}"

    return Contender(jax_sso.device_name(), warm_up, jax_sso.best_values)


def measure(workload_name: str, name: str, contender: Contender) -> Timing:
    workload = WORKLOADS[workload_name]
    remark = contender.warm_up(workload)
    seconds: list[float] = []
    values: list[float] = []
    while len(seconds) < REPEATS and sum(seconds) < SECONDS_FOR_REPEATS:
        started = time.perf_counter()
        found = contender.best_values(workload, len(seconds) + 1)
        seconds.append(time.perf_counter() - started)
        values.extend(found.tolist())
    mean = statistics.fmean(values)
    return Timing(workload_name, name, contender.device, remark, seconds, len(values), mean)


def reach_similar_values(a: Timing, b: Timing) -> bool:
    """Their means lie within four standard errors of each other."""
    error = RUN_TO_RUN_DEVIATION * b.mean_best * (1 / a.runs + 1 / b.runs) ** 0.5
    return bool(abs(a.mean_best - b.mean_best) <= 4 * error)


def report(timings: dict[str, Timing]) -> bool:
    first = next(iter(timings.values()))
    all_similar = True
    for name, timing in timings.items():
        peer = timings.get(PEER_OF.get(name, ""))
        speedup = f"{peer.median / timing.median:.2f}x {peer.contender}" if peer else ""
        similar = reach_similar_values(timing, first)
        all_similar &= similar
        spread = f"{1e3 * min(timing.seconds):.2f}-{1e3 * max(timing.seconds):.2f}"
        print(
            f"{timing.workload:6} {name:12} {1e3 * timing.median:10.2f} ms  {speedup:14} "
            f"best {timing.mean_best:8.0f} {'similar' if similar else 'DIFFERENT':9} "
            f"{len(timing.seconds)} calls, {spread} ms; {timing.remark}",
            flush=True,
        )
    return all_similar


def main() -> int:
    names = [*OURS, *PEERS]
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--contenders", nargs="+", choices=names, default=names)
    parser.add_argument("--json", type=Path, metavar="FILE", help="save every timing")
    arguments = parser.parse_args()
    if arguments.json:
        try:
            check_writable(arguments.json)
        except sso.SettingError as error:
            parser.error(str(error))

    contenders = {}
    for name in arguments.contenders:
        try:
            contenders[name] = our_contender(OURS[name]) if name in OURS else peer_contender(name)
            print(f"{name}: {contenders[name].device}")
        except (sso.BackendError, ImportError) as error:
            print(f"{name}: not measured: {error}")

    saved, all_similar = [], True
    for workload in arguments.workloads if contenders else ():
        print()
        timings = {name: measure(workload, name, each) for name, each in contenders.items()}
        all_similar &= report(timings)
        saved += [asdict(timing) for timing in timings.values()]
        if arguments.json:
            save(arguments.json, json.dumps(saved, indent=1))
    return 0 if all_similar else 1


if __name__ == "__main__":
    sys.exit(main())
