"""The paper's population splitting (its Section 3.2.2) on the huge workload. It needs a GPU.

    python -m experiments.performance.splitting

Each subset is a swarm of the streaming form on its own stream, and the streams join after every
generation. Their bests are never merged, so these times flatter the splitting.
"""

from contextlib import ExitStack
from functools import partial

import sso
from experiments.timing import new_parser, our_seconds, run_script, show, swarm_of, warm_seconds
from experiments.workloads import WORKLOADS, Workload
from sso.runtime.cuda import CudaModule, import_pycuda
from sso.study.tables import Cell

STREAMS = (1, 2, 4, 8, 16)


def split_seconds(workload: Workload, count: int, backend: sso.CudaBackend) -> float:
    subset = workload._replace(pop=workload.pop // count)
    with backend.active(), ExitStack() as stack:
        swarms = [
            stack.enter_context(swarm_of(subset, seed, backend, "streaming"))
            for seed in range(count)
        ]
        streams = [import_pycuda().driver.Stream() for _ in swarms]
        # Work on the default stream waits for all streams, and they for it.
        join = partial(backend.clear, stack.enter_context(backend.workspace(4)), 4)

        def run(_: int) -> None:
            for launch in swarms[0].job.plan.launches(0, workload.generations):
                grid = (launch.kernel, launch.blocks, launch.threads)
                for swarm, stream in zip(swarms, streams, strict=True):
                    assert isinstance(swarm.job.module, CudaModule)
                    swarm.job.module.launch(*grid, swarm.arguments_for(launch), stream=stream)
                join()
            backend.synchronize()

        seconds = warm_seconds(run)
        streams.clear()
    return seconds


def main() -> None:
    new_parser().parse_args()
    backend, huge = sso.CudaBackend(), WORKLOADS["huge"]
    rows: list[list[Cell]] = [
        [f"streaming, streams: {count}", 1e3 * split_seconds(huge, count, backend)]
        for count in STREAMS
    ]
    rows.append(["sweeping, a whole call", 1e3 * our_seconds(huge, backend=backend)])
    show(f"Population splitting on the {backend.device}", {"Form": "", "ms": ".1f"}, rows)


if __name__ == "__main__":
    run_script(main)
