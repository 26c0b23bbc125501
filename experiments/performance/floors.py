"""How far each workload is from a lower bound on its time. It needs a GPU.

python -m experiments.performance.floors
"""

import ctypes

import sso
from experiments import EXPERIMENT_KERNELS
from experiments.timing import new_parser, our_seconds, run_script, show, swarm_of
from experiments.workloads import WORKLOADS, Workload
from sso.continuous.state import round_keys
from sso.runtime.cuda import import_pycuda
from sso.runtime.render import KernelSource
from sso.study.tables import Cell

PHILOX_RATE = KernelSource.of(
    "plain.cu.j2", real="float", file=str(EXPERIMENT_KERNELS / "philox_rate.cu")
)

_COPY_BYTES = 2**30
_TRIES = 5


class _Drawing(ctypes.Structure):
    _fields_ = (
        ("out", ctypes.c_uint64),
        ("keys", ctypes.c_uint32 * 20),
        ("rounds", ctypes.c_uint32),
    )


def copy_bandwidth(backend: sso.CudaBackend) -> float:
    """Bytes read plus bytes written in a second, by the driver's own copy."""
    copy = import_pycuda().driver.memcpy_dtod_async

    def ten_copies() -> None:
        for _ in range(10):
            copy(address + _COPY_BYTES, address, _COPY_BYTES)

    with backend.active(), backend.workspace(2 * _COPY_BYTES) as address:
        return 20 * _COPY_BYTES / min(backend.seconds_on_device(ten_copies) for _ in range(_TRIES))


def philox_rate(backend: sso.CudaBackend) -> float:
    """Words a second."""
    blocks, threads, rounds = 32 * backend.hardware.processors, 256, 1024

    def draw() -> None:
        module.launch("draw_words", blocks, threads, _Drawing(address, round_keys(1), rounds))

    with backend.active(), backend.workspace(4) as address:
        module = backend.load(PHILOX_RATE)
        seconds = min(backend.seconds_on_device(draw) for _ in range(_TRIES))
    return 16 * rounds * threads * blocks / seconds


def rows_moved(workload: Workload, backend: sso.Backend) -> int:
    """Rows that the sweeping form reads and writes, in one launch that caches none of them.

    A particle reads pBest and x, and writes one of them. After it improves, they are one row.
    """
    particles = workload.runs * workload.pop
    rows, improved = particles, particles
    with swarm_of(workload, 1, backend) as swarm:
        swarm.advance(0, 0)
        scores = swarm.read("pbest_score")
        for generation in range(1, workload.generations + 1):
            rows += 3 * particles - improved
            swarm.advance(generation, generation)
            before, scores = scores, swarm.read("pbest_score")
            improved = int((scores < before).sum())
    return rows + improved  # the last generation leaves x too


def main() -> None:
    new_parser().parse_args()
    backend = sso.CudaBackend()
    bandwidth, words = copy_bandwidth(backend), philox_rate(backend)
    print(f"{backend.device}: copies {bandwidth / 1e12:.2f} TB/s, Philox {words:.3g} words/s")

    rows: list[list[Cell]] = []
    for name, workload in WORKLOADS.items():
        updates = workload.variables * (workload.generations + 1)
        alone = workload._replace(pop=1, runs=1)
        bounds = {
            "drawing a word for each variable": updates / words,
            "a call with one particle": our_seconds(alone, backend=backend),
        }
        if workload.state_bytes > 10 * backend.hardware.cache_bytes:
            moved = 4 * workload.dim * rows_moved(workload, backend)
            each = moved / workload.variables / workload.generations
            bounds[f"copying {each:.2f} bytes a variable and generation"] = moved / bandwidth
        highest = max(bounds, key=bounds.__getitem__)
        seconds = our_seconds(workload, backend=backend)
        rows.append(
            [name, highest, 1e3 * bounds[highest], 1e3 * seconds, bounds[highest] / seconds]
        )
    columns = {"Highest bound": "", "Bound, ms": ".2f", "Call, ms": ".2f", "Share": ".0%"}
    show("Lower bounds on the time", {"Workload": "", **columns}, rows)


if __name__ == "__main__":
    run_script(main)
