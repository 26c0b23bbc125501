"""The survey's Figs. 9 to 11: ring PSO on Weierstrass, by phase and in each parallel model."""

import sys
import time
from collections import defaultdict
from typing import Any

import sso
from experiments.reports import Setup, ratio
from experiments.survey.command import ALL_CORES, ONE_THREAD, Call, compile_all, main, milliseconds
from sso.continuous.mappings.execution import place_shared_swarm
from sso.continuous.request import make_request
from sso.continuous.swarm import place_swarm
from sso.study.plots import Curve, log_log_grid
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

RING = sso.PSO(100, "ring")
MODELS: dict[str, Call] = {
    "naive, by thread": {"model": "naive", "lanes": 1},
    "naive, by warp": {"model": "naive", "lanes": 32},
    "multiphase": {"model": "multiphase"},
    "all-GPU": {"model": "all-gpu"},
    "multiswarm": {"algorithm": sso.PSO(25, "ring"), "swarms": sso.Islands(4)},
}
# The rest update the bests.
PHASES = {"step_particles": "move", "evaluate_particles": "evaluate"}


def phase_row(setup: Setup, dim: int, where: str, generations: int) -> list[Cell]:
    """Each launch is waited for, so its overhead counts."""
    if where != "one thread" and not setup.has_gpu:
        return [dim, where, None, None, None, None]
    host = sso.choose_backend("cpu", threads=1)
    backend = setup.backend if where == "multiphase" else host
    engine = {"engine": "staged"} if where == "multiphase" else {"model": "naive"}
    settings: dict[str, Any] = {"generations": generations, "seed": setup.seed, **engine}
    request = make_request("weierstrass", dim=dim, algorithm=RING, **settings)
    spent: dict[str, float] = defaultdict(float)
    with (
        place_shared_swarm(request, host, setup.backend)
        if where == "naive, by warp"
        else place_swarm(request, backend)
    ) as swarm:
        swarm.advance(0, 1)
        for launch in swarm.job.plan.launches(2, generations):
            started = time.perf_counter()
            swarm.enqueue_all([launch])
            backend.synchronize()
            spent[PHASES.get(launch.kernel, "update")] += time.perf_counter() - started
    each = [1e6 * spent[phase] / (generations - 1) for phase in ("move", "evaluate", "update")]
    return [dim, where, *each, each[1] / sum(each)]


def experiment(setup: Setup) -> Section:
    dims, generations = ([20, 30], 50) if setup.quick else ([10, 50, 200, 1000], 1000)
    places = {"one thread": ONE_THREAD, "all cores": ALL_CORES}
    places |= {name: {"backend": "cuda", **model} for name, model in MODELS.items()}
    job = {"objective": "weierstrass", "algorithm": RING, "generations": generations}
    calls = {(name, dim): {**job, "dim": dim, **at} for name, at in places.items() for dim in dims}
    compile_all(setup, calls.values())
    times = {key: milliseconds(setup, call) for key, call in calls.items()}
    speedups = {
        name: [ratio(times["all cores", dim], times[name, dim]) for dim in dims] for name in MODELS
    }

    phases = Table(
        "figure9",
        "Microseconds of a generation in each phase",
        [
            *(Column("Variables", "d"), Column("Where")),
            *(Column(name, ",.1f") for name in ("Move", "Evaluate", "Update bests")),
            Column("Evaluation's share", ".0%"),
        ],
        [
            phase_row(setup, dim, where, generations // 4)
            for where in ("one thread", "naive, by warp", "multiphase")
            for dim in dims
        ],
    )
    columns = [Column("Variables"), *(Column(str(dim), ",.2f") for dim in dims)]
    rows: list[list[Cell]] = [[name, *(times[name, dim] for dim in dims)] for name in places]
    parts: list[str | Table] = [
        f"PSO on a ring of 100 particles does {generations:,} generations in float32. The "
        "multiswarm model splits them into four islands of 25. All cores uses as many threads as "
        "the work repays. Each phase is waited for, so it includes a launch's overhead, and the "
        "naive model's evaluation includes both copies. The survey reports that evaluation takes "
        "99% of its CPU's time, and speedups over all cores of up to 16 for the naive model and "
        "about 30 for the multiphase one.",
        phases,
        Table("case_study_times", "Milliseconds of a whole call", columns, rows),
        Table(
            "figure10", "Speedup over all cores", columns, [[k, *v] for k, v in speedups.items()]
        ),
    ]
    curves = {name: Curve(dims, [each or 0 for each in row]) for name, row in speedups.items()}
    figures = {"models": log_log_grid({"Variables": curves}, "Speedup")} if setup.has_gpu else {}
    return Section("The survey's case study", parts, figures=figures)


if __name__ == "__main__":
    sys.exit(main([experiment]))
