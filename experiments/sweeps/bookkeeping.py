"""A sweep's own time for each cell, and its peak memory, as the study grows.

Each study runs in a new process on the CPU, with cells that take next to no time.
"""

import json
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import sso
from experiments.timing import new_parser, run_script, show
from sso.runtime.sources import KERNELS
from sso.study.tables import Cell

CELL = {"algorithm": "sso", "dim": 4, "pop": 8, "generations": 10, "runs": 2, "backend": "cpu"}
SEEDS = 10


def measure(cells: int, workers: int | None, objective: str) -> list[float]:
    """The sweep's seconds without those of its runs, those of going on, and its peak in MB."""
    thresholds = [0.5 * k * SEEDS / cells for k in range(cells // SEEDS)]
    study = CELL | {"objective": objective, "cw": thresholds, "seed": range(SEEDS)}
    with tempfile.TemporaryDirectory() as folder:
        whole = sso.sweep(study, folder, workers=workers).seconds
        with Path(folder, "journal", "main.jsonl").open() as lines:
            in_runs = sum(json.loads(line).get("seconds", 0) for line in lines) / (workers or 1)
        again = sso.sweep(study, folder, report=False).seconds
    return [whole - in_runs, again, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]


def main() -> None:
    parser = new_parser()
    parser.add_argument("--cells", type=int, nargs="+", default=[10_000, 100_000])
    counts = parser.parse_args().cells
    rows: list[list[Cell]] = []
    with tempfile.TemporaryDirectory() as folder:
        own = Path(folder, "own.cu")
        own.write_text((KERNELS / "objectives" / "sphere.cu").read_text())
        cases: list[tuple[str, int, int | None, str]]
        cases = [("one process", count, None, "sphere") for count in counts]
        cases.append(("one process, own .cu file", counts[0], None, str(own)))
        cases += [("two workers", count, 2, "sphere") for count in counts]
        for name, cells, workers, objective in cases:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                first, again, peak = pool.submit(measure, cells, workers, objective).result()
            rows.append([name, cells, 1e3 * first / cells, 1e3 * again / cells, peak])
    columns = {"Sweep": "", "Cells": ",d", "ms for a cell": ".2f", "To go on": ".2f"}
    show("Bookkeeping, with start-up and the report", columns | {"Peak MB": ".0f"}, rows)


if __name__ == "__main__":
    run_script(main)
