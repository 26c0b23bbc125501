"""Whole warm calls of this checkout beside those of another, such as the last release.

git worktree add ../released b3a38f9
python -m experiments.performance.beside_checkout ../released

Each checkout runs in a process of its own, and the two take turns, so that both meet the same
machine. The cases use only the public interface. They do a fixed amount of work from fixed seeds,
so the table also says whether both gave the same bits.
"""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sso

_SECONDS_OF_A_TURN = 0.05
_ROOT = Path(__file__).resolve().parents[2]

Case = Callable[..., sso.Result]


def _swarm(kind: Any, pop: int, dim: int, generations: int, **more: Any) -> Case:
    """The settings object is made within the call, as a user would."""
    settings = {"dim": dim, "generations": generations, **more}
    return lambda **given: sso.minimize("rosenbrock", algorithm=kind(pop), **settings, **given)


def cases() -> dict[str, Case]:
    rng = np.random.default_rng(1)
    flow, distance = (each + each.T for each in rng.integers(0, 50, (2, 100, 100)))
    qap, tour = sso.QAP(flow, distance), sso.TSP(rng.integers(0, 10_000, (1002, 2)))
    weights = rng.integers(1, 1000, (10, 250))
    knapsack = sso.Knapsack(weights.sum(axis=0) // 10 + 200, weights, weights.sum(axis=1) // 2)
    found: dict[str, Case] = {}
    for name, kind in (("sso", sso.SSO), ("sso-multiscale", sso.MultiscaleSSO)):
        found |= {
            f"paper, {name}": _swarm(kind, 100, 50, 1000),
            f"batch, {name}": _swarm(kind, 100, 50, 1000, runs=1024),
            f"wide, {name}": _swarm(kind, 10_000, 50, 1000),
            f"huge, {name}": _swarm(kind, 262_144, 512, 50),
            f"no generations, {name}": _swarm(kind, 100, 50, 0),
        }
    return found | {
        "no generations, by name": partial(sso.minimize, "rosenbrock", dim=50, generations=0),
        "staged, paper": _swarm(sso.SSO, 100, 50, 1000, engine="staged"),
        "staged, large": _swarm(sso.SSO, 65_536, 512, 50, engine="staged"),
        "islands": _swarm(sso.GA, 64, 50, 200, swarms=sso.Islands(64)),
        "vectorized Python": partial(
            sso.minimize, lambda x: (x * x).sum(axis=1), [(-5, 5)] * 50, vectorized=True
        ),
        "tabu, QAP": partial(sso.solve, qap, sso.Tabu(512, steps=500), generations=4),
        "tabu, 2-opt": partial(
            sso.solve, tour, sso.Tabu(64, steps=200, neighbourhood="2-opt"), generations=2
        ),
        "tabu, perceptron": partial(
            sso.solve, sso.load("ppp:101x117"), sso.Tabu(4096, steps=200), generations=4
        ),
        "ants, construction": partial(
            sso.solve, tour, sso.ACO(4096, local_search="none"), generations=50
        ),
        "ants, Or-opt": partial(sso.solve, tour, "aco", generations=30),
        "ants, knapsack": partial(sso.solve, knapsack, "aco", generations=10),
    }


def serve(backend: str, names: list[str]) -> None:
    """For each name on standard input, prints the median seconds of a turn and a digest."""
    known = cases()
    calls = {name: partial(known[name], seed=1, backend=backend) for name in names}
    sso.choose_backend(backend)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda call: call(), calls.values()))
    for line in sys.stdin:
        call, seconds = calls[line.strip()], [0.0]
        call()  # the other process has had the caches
        while sum(seconds) < _SECONDS_OF_A_TURN:
            started = time.perf_counter()
            result = call()
            seconds.append(time.perf_counter() - started)
        digest = hashlib.sha256(result.run_x.tobytes() + result.run_nfev.tobytes()).hexdigest()
        print(json.dumps([statistics.median(seconds[1:]), digest, result.device]), flush=True)


def compare(other: Path, backend: str, names: list[str], turns: int) -> None:
    from experiments.timing import show

    def start(root: Path) -> "subprocess.Popen[str]":
        path = os.pathsep.join(filter(None, [str(root), os.environ.get("PYTHONPATH")]))
        command = [sys.executable, __file__, "--serve", "--backend", backend, "--only", *names]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen(command, env={**os.environ, "PYTHONPATH": path}, text=True, **pipes)

    def ask(process: "subprocess.Popen[str]", name: str) -> list[Any]:
        print(name, file=process.stdin, flush=True)
        if not (answer := process.stdout and process.stdout.readline()):
            raise sso.SsoError(f"a checkout failed at {name}; see above")
        return list(json.loads(answer))

    rows: list[list[Any]] = []
    with start(other.resolve()) as theirs, start(_ROOT) as ours:
        device = [ask(process, names[0])[2] for process in (theirs, ours)][0]  # noqa: RUF015
        for name in names:
            pairs = [(ask(theirs, name), ask(ours, name)) for _ in range(turns)]
            times = [1e3 * statistics.median(pair[k][0] for pair in pairs) for k in (0, 1)]
            ratio = statistics.median(mine[0] / its[0] for its, mine in pairs)
            same = all(its[1] == mine[1] for its, mine in pairs)
            rows.append([name, *times, ratio, "yes" if same else "NO"])
    columns = {"Case": "", "Other, ms": ",.4g", "This, ms": ",.4g", "Ratio": ".3f", "Same bits": ""}
    show(f"Beside {other}, on {device}", columns, rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("other", type=Path, nargs="?", help="the root of the other checkout")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--only", nargs="+", default=[""], help="cases whose names begin so")
    parser.add_argument("--turns", type=int, default=11, help="of each checkout in each case")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        return serve(arguments.backend, arguments.only)
    names = [name for name in cases() if name.startswith(tuple(arguments.only))]
    if not (arguments.other and (arguments.other / "sso").is_dir() and names):
        parser.error("name the root of another checkout, and at least one case that exists")
    from experiments.timing import run_script

    return run_script(partial(compare, arguments.other, arguments.backend, names, arguments.turns))


if __name__ == "__main__":
    main()
