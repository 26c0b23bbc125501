"""How long `sso advise` takes on two cores, from an empty cache and afterwards."""

import os
import subprocess
import sys
import tempfile
import time

from experiments.advisor.command import AdvisorSetup, main
from sso.runtime.cache import FOLDER_VARIABLE
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

FIRST = "--pop 1000 --dim 100 --generations 2000"
LATER = "--pop 70 --dim 30 --generations 500"
KINDS = ("ga:linear", "pso:trigonometric", "sso:quadratic")


def seconds_of(flags: str, cache: str) -> float:
    two_cores = sorted(os.sched_getaffinity(0))[:2]
    command = [
        "taskset",
        "-c",
        ",".join(map(str, two_cores)),
        sys.executable,
        "-m",
        "sso",
        "advise",
    ]
    started = time.perf_counter()
    environment = {**os.environ, FOLDER_VARIABLE: cache}
    subprocess.run([*command, *flags.split()], env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def experiment(setup: AdvisorSetup) -> Section:
    rows: list[list[Cell]] = []
    for backend in dict.fromkeys(("cpu", setup.backend.name)):
        for algorithm, cost in (kind.split(":") for kind in KINDS[: 1 if setup.quick else None]):
            flags = f"--backend {backend} --algorithm {algorithm} --cost {cost}"
            with tempfile.TemporaryDirectory() as cache:
                times = [seconds_of(f"{flags} {sizes}", cache) for sizes in (FIRST, LATER)]
            rows.append([backend, algorithm, cost, *times])
    columns = [*map(Column, ("Back end", "Algorithm", "Cost"))]
    columns += [Column("From cold", ".1f"), Column("Then at other sizes", ".2f")]
    return Section("Waiting", [Table("waiting", "Seconds for the whole command", columns, rows)])


if __name__ == "__main__":
    sys.exit(main([experiment]))
