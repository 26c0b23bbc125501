"""Calibrations made of given timings, so that no test of a prediction reads a clock."""

from sso.continuous.mappings.calibration import Device, Machine, Point, Profile, Subject, Timings
from sso.continuous.mappings.known_answers import COSTS, Fingerprint
from sso.continuous.mappings.prediction import fused_work
from sso.continuous.request import make_request
from sso.runtime.backend import Hardware
from sso.runtime.render import code_digests, files_of

CPU = Device("Some CPU (8 threads)", "cc", Hardware(1, 8), 2**27, 2**34)
GPU = Device("Some GPU", "nvcc", Hardware(32, 40, 100 * 1024, True), 2**29, 2**33)
POPS = tuple(4**k for k in range(1, 9))
DIM = 16

# Microseconds, as a constant and a share for each particle.
OPERATION = {"thread": (0, 1), "cores": (20, 0.25), "gpu": (100, 0.01)}
FUSED = {"cores": (0, 0.5), "gpu": (32, 0)}
START = {"thread": (200, 0), "cores": (200, 0), "gpu": (500, 0)}
HANDOVER, COPY = 7, (10, 1e-4)
ROUND_TRIP = {"thread": (130, 1), "cores": (250, 0.5)}  # with the last operation on the GPU


def line(constant, share, sizes=POPS):
    seconds = [1e-6 * (constant + share * size) for size in sizes]
    return Timings(
        Point(DIM, size, each, each / 10) for size, each in zip(sizes, seconds, strict=True)
    )


def signature_of(algorithm="sso", objective=COSTS["linear"], dim=DIM, runs=1):
    return make_request(objective, dim=dim, algorithm=algorithm, runs=runs).signature


def given_profile(algorithm, machine=Machine(CPU, GPU), signature=None):  # noqa: B008
    signature = signature or signature_of(algorithm)
    lines = {f"{name}/{at}": OPERATION[at] for name in algorithm.operations for at in OPERATION}
    lines |= {f"{what}/{at}": START[at] for what in ("start", "fused start") for at in START}
    lines |= {f"fused/{at}": FUSED[at] for at in FUSED}
    lines["alternating/cores"] = (20 + HANDOVER, len(algorithm.operations) - 0.75)
    lines["alternating/gpu"], lines["alternating with cores/gpu"] = ROUND_TRIP.values()
    lines["turn/thread"] = (30, 0)
    timings = {name: line(*numbers) for name, numbers in lines.items()}
    for at, device in zip(FUSED, machine, strict=True):
        if device:
            signatures = [signature._replace(runs=1, pop=pop) for pop in POPS]
            work = (Point(1, each.pop, fused_work(each, device.hardware), 0) for each in signatures)
            timings[f"fused work/{at}"] = Timings(work)
        timings[f"allocation/{at}"] = line(0, 1e-3, [1])
        timings[f"compile/{at}"], timings[f"fused compile/{at}"] = (
            line(2e6, 0, [1]),
            line(1e6, 0, [1]),
        )
    copies = [2**k for k in range(8, 30)]
    timings["upload/gpu"] = timings["download/gpu"] = line(*COPY, copies)
    # With no answers it needs no compile, and holds for as long as this header is unchanged.
    fingerprint = Fingerprint(code_digests(files_of("swarm/rule.cuh")), {})
    return Profile(machine, Subject.of(signature, algorithm), timings, fingerprint)
