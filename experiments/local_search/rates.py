"""Moves evaluated a second by tabu search, on a GPU and on all cores of the CPU."""

import sys

import sso
from experiments.local_search.command import (
    Call,
    SearchSetup,
    compile_all,
    evaluations_a_second,
    main,
    random_qap,
    random_tsp,
)
from experiments.reports import ratio
from sso.study.report import Section
from sso.study.tables import Cell, Column, Table

# It is optimal, so the neighbourhood keeps one size however far a back end gets.
_RULER = (0, 4, 6, 20, 35, 52, 59, 77, 78, 86, 89, 99, 122, 127)


def _cases(setup: SearchSetup) -> list[tuple[sso.Problem, sso.Tabu]]:
    if setup.quick:
        return [(random_qap(20), sso.Tabu(16, neighbourhood="swap"))]
    perceptron = sso.load("ppp:101x117")
    return [
        (setup.instance("tai100a.dat") or random_qap(100), sso.Tabu(512, neighbourhood="swap")),
        (setup.instance("usa13509.tsp") or random_tsp(13509), sso.Tabu(1, neighbourhood="2-opt")),
        (perceptron, sso.Tabu(4096, neighbourhood="flip-1")),
        (perceptron, sso.Tabu(1, neighbourhood="flip-3")),
        (sso.Golomb(_RULER), sso.Tabu(4096, steps=20, neighbourhood="value")),
        (sso.Weierstrass(1000), sso.Tabu(128, neighbourhood="step")),
    ]


def experiment(setup: SearchSetup) -> Section:
    backends = [sso.choose_backend("cpu"), *[setup.backend] * setup.has_gpu]
    calls: list[Call] = [
        {"problem": problem, "algorithm": algorithm, "max_time": setup.seconds(1.5)}
        for problem, algorithm in _cases(setup)
    ]
    compile_all({**call, "backend": backend} for call in calls for backend in backends)
    rows: list[list[Cell]] = []
    for call in calls:
        rates = [evaluations_a_second(setup, {**call, "backend": each}) for each in backends]
        cpu, gpu = [*rates, None][:2]
        tabu = call["algorithm"]
        rows.append([call["problem"].name, tabu.neighbourhood, tabu.pop, cpu, gpu, ratio(gpu, cpu)])
    columns = [Column("Problem"), Column("Neighbourhood"), Column("Searches", ",")]
    columns += [Column("All cores", ".2e"), Column("GPU", ".2e"), Column("Ratio", ".1f")]
    parts: list[str | Table] = [
        "Both run the same searches from the same source. A move counts as evaluated once it is "
        "known whether it is the best, which a bound often shows before its exact change does.",
        Table("rates", "Moves evaluated a second", columns, rows),
    ]
    return Section("Rates", parts)


if __name__ == "__main__":
    sys.exit(main([experiment]))
