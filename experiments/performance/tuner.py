"""Times the layout that the tuner chooses beside its rivals, on random shapes. It needs a GPU.

    python -m experiments.performance.tuner [--shapes 30] [--seed 0] [--rivals 12]
        [--multiscale] [--json FILE]

The saved times are what the estimates in sso/continuous/engines/ are fitted to.
"""

import json
import statistics
from functools import partial
from pathlib import Path
from typing import Any

import sso
from experiments.timing import new_parser, request_of, run_script
from experiments.workloads import Workload, random_shapes
from sso.checks import whole_number
from sso.continuous.engines.choose import candidate_plans
from sso.continuous.engines.plan import Plan
from sso.continuous.job import Job, plan_job
from sso.continuous.swarm import place_swarm
from sso.files import check_writable, save
from sso.runtime.host import side_by_side

_PLAUSIBLE = 2.5  # times the best estimate


def contenders(workload: Workload, backend: sso.Backend, rivals: int) -> list[Job]:
    """The choice, the best of each other form and team, and an even spread of the rest."""
    job = plan_job(request_of(workload), backend.hardware)
    plans = candidate_plans(job.signature, backend.hardware, job.options)
    plans = [plan for plan in plans if plan.cycles <= _PLAUSIBLE * plans[0].cycles]
    best_of_kind: dict[tuple[str, int, int, int], Plan] = {}
    for plan in plans:
        best_of_kind.setdefault((plan.form, plan.lanes, plan.slots, plan.cluster), plan)
    picked = list(best_of_kind.values())[: 1 + rivals // 2]
    rest = [plan for plan in plans if plan not in picked]
    picked += rest[:: max(1, len(rest) // max(1, rivals + 1 - len(picked)))]
    return [job.with_plan(plan) for plan in picked[: rivals + 1]]


def time_job(workload: Workload, job: Job, backend: sso.CudaBackend) -> dict[str, Any]:
    plan, seconds = job.plan, []
    with place_swarm(request_of(workload), backend, job) as swarm:
        spilled = job.module.local_bytes(plan.kernel)
        for _ in range(2):
            swarm.enqueue(0, workload.generations)  # so that the timed launch waits in the queue
            seconds.append(
                backend.seconds_on_device(lambda: swarm.enqueue(0, workload.generations))
            )
    launch = next(plan.launches(0, 0))
    return {
        "form": plan.form,
        "lanes": plan.lanes,
        "slots": plan.slots,
        "cluster": plan.cluster,
        "known_dim": plan.known_dim,
        "blocks": launch.blocks,
        "threads": launch.threads,
        "max_block": plan.max_block,
        **plan.values,
        "spilled_bytes": spilled,
        "estimated_cycles": plan.cycles,
        "seconds": min(seconds),
    }


def compare(workloads: list[Workload], rivals: int) -> list[dict[str, Any]]:
    backend = sso.CudaBackend()
    jobs = {workload: contenders(workload, backend, rivals) for workload in workloads}
    side_by_side(partial(job.load, backend) for each in jobs.values() for job in each)

    def describe(timing: dict[str, Any]) -> str:
        return f"{1e3 * timing['seconds']:7.2f} ms {timing['form']:8} {timing['lanes']:3} lanes"

    rows, losses = [], []
    for workload, each in jobs.items():
        timings = [time_job(workload, job, backend) for job in each]
        best = min(timings, key=lambda timing: timing["seconds"])
        losses.append(timings[0]["seconds"] / best["seconds"] - 1)
        print(f"{workload!s:36} chosen {describe(timings[0])}; best {describe(best)}")
        rows.append({**workload._asdict(), "timings": timings})
    print(
        f"On the {backend.device}, the choice is slower than the best by "
        f"{statistics.median(losses):.0%} at the median and {max(losses):.0%} at most."
    )
    return rows


def main() -> None:
    parser = new_parser()
    parser.add_argument("--shapes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rivals", type=int, default=12)
    parser.add_argument("--multiscale", action="store_true", help="time sso-multiscale, not sso")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save every timing")
    arguments = parser.parse_args()
    count = whole_number("--shapes", arguments.shapes, 1, 10_000)
    workloads = random_shapes(count, whole_number("--seed", arguments.seed, 0))
    workloads = [each._replace(multiscale=arguments.multiscale) for each in workloads]
    if arguments.json:
        check_writable(arguments.json)
    rows = compare(workloads, whole_number("--rivals", arguments.rivals, 0))
    if arguments.json:
        save(arguments.json, json.dumps(rows, indent=1))


if __name__ == "__main__":
    run_script(main)
