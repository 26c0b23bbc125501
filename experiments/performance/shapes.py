"""Times whole warm calls beside SSO in JAX, on seeded random shapes. It needs a GPU and JAX.

python -m experiments.performance.shapes [--shapes 30] [--seed 1]
"""

import statistics

import sso
from experiments.timing import (
    import_jax_baseline,
    jax_seconds,
    new_parser,
    our_seconds,
    run_script,
    show,
)
from experiments.workloads import Workload, random_shapes
from sso.checks import whole_number
from sso.study.tables import Cell

IN_CACHE, BEYOND = "x and pBest fit in L2", "beyond L2"


def compare(workloads: list[Workload], backend: sso.Backend) -> None:
    rows: list[list[Cell]] = []
    speedups: dict[str, list[float]] = {IN_CACHE: [], BEYOND: []}
    for workload in sorted(workloads, key=lambda each: each.state_bytes):
        theirs, ours = jax_seconds(workload), our_seconds(workload, backend=backend)
        size, form = workload.state_bytes, workload.run(0, backend=backend).form
        rows.append([str(workload), size / 2**20, form, 1e3 * ours, 1e3 * theirs, theirs / ours])
        speedups[IN_CACHE if size <= backend.hardware.cache_bytes else BEYOND].append(theirs / ours)

    columns = {"MiB": ",.1f", "Form": "", "Ours, ms": ".2f", "JAX, ms": ".2f", "Speedup": ".2f"}
    show(f"Random shapes on the {backend.device}", {"Shape": "", **columns}, rows)
    show(
        "Times as fast as JAX",
        {"Swarm": "", "Shapes": "d", "Least": ".2f", "Median": ".2f", "Most": ".2f"},
        [
            [kind, len(each), min(each), statistics.median(each), max(each)]
            for kind, each in speedups.items()
            if each
        ],
    )


def main() -> None:
    parser = new_parser()
    parser.add_argument("--shapes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    count = whole_number("--shapes", arguments.shapes, 1, 10_000)
    workloads = random_shapes(count, whole_number("--seed", arguments.seed, 0))
    backend = sso.choose_backend("cuda")
    import_jax_baseline()
    compare(workloads, backend)


if __name__ == "__main__":
    run_script(main)
