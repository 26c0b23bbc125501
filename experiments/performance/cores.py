"""Parallel efficiency of the cpu back end on the batch workload.

    python -m experiments.performance.cores [--generations 1000]

A virtual machine may show hardware threads as cores, and clocks fall as more cores work. So a loop
of nothing but FMAs is timed on as many threads, to show how much the hardware itself gains.
"""

import sso
from experiments.paper.machine import peak_flops
from experiments.timing import new_parser, run_script, show, timed_calls
from experiments.workloads import WORKLOADS, Workload
from sso.study.tables import Cell


def least_seconds(workload: Workload, backend: sso.Backend) -> float:
    workload._replace(generations=min(10, workload.generations)).run(0, backend=backend)
    return min(took for took, _ in timed_calls(lambda seed: workload.run(seed, backend=backend), 3))


def main() -> None:
    parser = new_parser()
    parser.add_argument("--generations", type=int, default=WORKLOADS["batch"].generations)
    batch = WORKLOADS["batch"]._replace(generations=parser.parse_args().generations)
    everything = sso.CpuBackend()
    most = everything.hardware.processors

    measured = {}
    for threads in sorted({most, *(2**k for k in range(most.bit_length()))}):
        backend = sso.CpuBackend(threads)
        measured[threads] = least_seconds(batch, backend), peak_flops(backend)
    alone, peak_alone = measured[1]
    rows: list[list[Cell]] = [
        [threads, 1e3 * seconds, alone / seconds / threads, peak / peak_alone / threads]
        for threads, (seconds, peak) in measured.items()
    ]
    columns = {"Threads": "d", "ms": ",.0f", "Efficiency": ".0%", "Efficiency of FMAs": ".0%"}
    show(f"The batch workload on {everything.device}", columns, rows)


if __name__ == "__main__":
    run_script(main)
