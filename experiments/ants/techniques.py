"""The survey's techniques for ants: the two roulettes, and the two deposits."""

import statistics
import sys

import sso
from experiments.ants.command import main
from experiments.local_search.command import Call, SearchSetup, random_tsp, run
from sso.discrete.ants.settings import DEPOSITS, ROULETTES
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

_SQUADS = (128, 8, 1)


def _rate(setup: SearchSetup, call: Call, algorithm: sso.ACO) -> float:
    results = (run(call, seed, algorithm=algorithm) for seed in setup.seeds)
    return float(statistics.median(each.nfev / each.seconds for each in results))


def _roulette(setup: SearchSetup, call: Call, ants: int, name: str) -> list[Cell]:
    alone = sso.ACO(ants, local_search="none", roulette=name)
    fresh = sso.ACO(ants, local_search="none", roulette=name, evaporation=0)
    limit = {"generations": None, "max_time": setup.seconds(1)}
    lengths = [
        statistics.median(run(call, seed, algorithm=each, **limit).fun for seed in setup.seeds)
        for each in (alone, sso.ACO(roulette=name))
    ]
    return [name, _rate(setup, call, fresh), _rate(setup, call, alone), *lengths]


def _deposits(setup: SearchSetup, call: Call, ants: int, squad: int) -> list[Cell]:
    colonies = (sso.ACO(ants, local_search="none", squad=squad, deposit=each) for each in DEPOSITS)
    return [-(-ants // squad), *(1e6 * ants / _rate(setup, call, each) for each in colonies)]


def experiment(setup: SearchSetup) -> Section:
    problem = setup.instance("pr1002.tsp") or random_tsp(30 if setup.quick else 1002)
    ants, generations = 4096 if setup.has_gpu else 128, 2 if setup.quick else 100
    call = {"problem": problem, "backend": setup.backend, "generations": generations}
    run(call, 0, generations=0)  # the candidates are worked out once
    of_roulettes = [Column("Roulette")]
    of_roulettes += [Column(f"Tours a second, {k} trails", ".3g") for k in ("fresh", "learned")]
    of_roulettes += [Column(f"Length, {k}", ",.0f") for k in ("no local search", "with Or-opt")]
    of_deposits = [Column("Ants that deposit", ","), *(Column(name, ",.0f") for name in DEPOSITS)]
    parts: list[str | Table] = [
        f"On {problem.name} and {setup.backend.device}. Rates are of whole calls, with "
        f"{generations} generations of {ants:,} ants and no local search. Fresh trails never "
        f"change. Lengths are after {setup.seconds(1):g} s.",
        Table(
            "roulettes",
            "The roulettes",
            of_roulettes,
            [_roulette(setup, call, ants, each) for each in ROULETTES],
        ),
        Table(
            "deposits",
            "Microseconds for a whole generation",
            of_deposits,
            [_deposits(setup, call, ants, each) for each in _SQUADS],
        ),
    ]
    return Section("Roulettes and deposits", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
