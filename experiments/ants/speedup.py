"""The paper's Figure 8: the GPU's speedup for the colony and each exchange, by the items."""

import math
import sys

import sso
from experiments.ants.command import main, random_knapsack
from experiments.ants.published import SPEEDUPS
from experiments.local_search.command import Call, SearchSetup, compile_all, run
from experiments.reports import ratio
from experiments.timing import timed_calls
from sso.discrete.ants.settings import CONFIGURATIONS, EXCHANGES
from sso.study.plots import Curve, log_log_grid
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

_CONSTRAINTS, _MOST_ANTS, _MOVES_OF_ALL = 10, 2048, 2**26
_NAMES = {name: CONFIGURATIONS[name] for name in ("C1", "C2", "C3", "C4", "C5")}


def _job(setup: SearchSetup, n: int, configuration: str) -> Call:
    """As many ants as make a scan by all of them about equally long, on any hardware."""
    out, into = EXCHANGES.get(_NAMES[configuration], (0, 0))
    moves = math.comb(n // 4, out) * math.comb(n - n // 4, into)
    ants = 4 if setup.quick else min(max(_MOVES_OF_ALL // moves, 1), _MOST_ANTS)
    return {
        "problem": random_knapsack(n, _CONSTRAINTS),
        "algorithm": sso.ACO(ants, configuration=configuration),
        "generations": 0 if out else 20,
    }


def _seconds(setup: SearchSetup, call: Call) -> float:
    timed = timed_calls(lambda _: run(call, setup.seed).seconds, setup.repeats)
    times = sorted(seconds for _, seconds in timed)
    return float(times[(len(times) - 1) // 2])


def experiment(setup: SearchSetup) -> Section:
    sizes = [20] if setup.quick else [100, 250, 500]
    places: list[Call] = [{"backend": "cpu", "threads": 1}, {"backend": "cpu"}]
    places += [{"backend": setup.backend}] * setup.has_gpu
    jobs = {(name, n): _job(setup, n, name) for name in _NAMES for n in sizes}
    compile_all(
        {**jobs["C1", sizes[0]], **place, "form": form}
        for place in places
        for form in ("warp", "card")
    )
    rows: list[list[Cell]] = []
    speedups: dict[tuple[str, int], list[float | None]] = {}
    for (name, n), job in jobs.items():
        one, every, gpu = [*(_seconds(setup, {**job, **place}) for place in places), None][:3]
        speedups[name, n] = [ratio(one, gpu), ratio(every, gpu)]
        rows.append([_NAMES[name], n, job["algorithm"].pop, one, every, gpu, *speedups[name, n]])
    columns = [Column("Local search"), Column("Items", "d"), Column("Ants", ",")]
    columns += [Column(f"{place}, s", ".3g") for place in ("One core", "All cores", "GPU")]
    columns += [Column(f"Speedup over {place}", ".1f") for place in ("one", "all")]
    panels = {
        f"Items, against {against}": {
            search: Curve(sizes, [speedups[name, n][k] or math.nan for n in sizes])
            for name, search in _NAMES.items()
        }
        for k, against in enumerate(("one core", "all cores"))
    }
    text = (
        f"Each back end does the same call, on {_CONSTRAINTS} constraints: 20 generations with no "
        "local search, or one in which every ant goes on to its local optimum over all items. The "
        f"paper's speedups over one core, on a Quadro K2000, are {SPEEDUPS}."
    )
    figures = {"speedup": log_log_grid(panels, "Speedup")} if setup.has_gpu else {}
    return Section(
        "The paper's Figure 8",
        [text, Table("speedup", "Whole calls", columns, rows)],
        figures=figures,
    )


if __name__ == "__main__":
    sys.exit(main([experiment]))
