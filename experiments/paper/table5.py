"""Tables 4 and 5: six threshold settings, and the Kruskal-Wallis test."""

import sys

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import chi2, rankdata

from experiments.paper.command import main
from experiments.paper.published import FUNCTIONS, KRUSKAL_WALLIS, RANKINGS, RUNS, STATED_THRESHOLDS
from experiments.paper.runs import RAW_COLUMNS, Method, Setup, paper_job, raw_rows
from sso.study.claims import Claim
from sso.study.report import Section
from sso.study.statistics import kruskal_wallis, ranks_within_problems
from sso.study.tables import Column, Table


def places(values: ArrayLike) -> list[int]:
    return [int(place) for place in rankdata(values, method="min")]


def experiment(setup: Setup) -> Section:
    methods = [Method(False, thresholds) for thresholds in RANKINGS]
    best = np.array(
        [[paper_job(setup, f, method).run_fun for method in methods] for f in FUNCTIONS], np.float64
    )
    ranks = ranks_within_problems(best)
    mean_ranks = ranks.mean(axis=(0, 2))
    test = kruskal_wallis(list(ranks.swapaxes(0, 1)))
    settings, theirs = list(map(str, RANKINGS)), list(RANKINGS.values())
    winner = settings[mean_ranks.argmin()]
    our_places = places(mean_ranks)

    means = Table(
        "table4",
        "Mean best value under each (Cw, Cp, Cg) of Table 4",
        [Column("Function"), *(Column(setting, ",.2f") for setting in settings)],
        [[str(f), *row] for f, row in zip(FUNCTIONS, best.mean(axis=2).tolist(), strict=True)],
    )
    ranking = Table(
        "table5",
        "The settings' ranks beside Table 5's; lower is better",
        [
            *(
                Column("(Cw, Cp, Cg)"),
                Column("Paper's ranking", ",.3f"),
                Column("Paper's place", "g"),
            ),
            *(Column("Our mean rank", ".1f"), Column("Our place", "g")),
        ],
        list(
            zip(
                settings,
                theirs,
                places(theirs),
                mean_ranks.tolist(),
                our_places,
                strict=True,
            )
        ),
    )
    tests = Table(
        "table5_test",
        "The Kruskal-Wallis test beside Table 5's",
        [Column("Source"), Column("H", ".4f"), Column("p", ".3g")],
        [["paper", *KRUSKAL_WALLIS], ["ours", *test]],
    )
    most = kruskal_wallis(
        list(np.arange(len(methods) * RUNS).reshape(len(methods), RUNS))
    ).statistic
    text = (
        "The paper does not say what it pooled or how its ranking is computed, so its design "
        f"cannot be recovered. Its H gives p = {chi2.sf(KRUSKAL_WALLIS[0], len(methods) - 1):.3g} "
        f"with five degrees of freedom, but six groups of {RUNS} runs cannot give an H above "
        f"{most:.1f}. We ran CUDA-SSO {setup.runs} times under each setting on each of the nine "
        f"functions, ranked the {best[0].size} values within each function, and pooled the ranks. "
        "The two H therefore come from different designs, and only the conclusions can be "
        "compared."
    )
    stated_place = our_places[settings.index(str(STATED_THRESHOLDS))]
    winners = [settings[place] for place in best.mean(axis=2).argmin(axis=1)]
    claims = [
        Claim(
            "Table 5: the thresholds matter.",
            "The Kruskal-Wallis p is below 0.05.",
            test.p_value < 0.05,
            f"p = {test.p_value:.3g}.",
        ),
        Claim(
            f"Table 5: {STATED_THRESHOLDS} is the best of the six settings.",
            "It has the lowest pooled mean rank.",
            stated_place == 1,
            f"It takes place {stated_place}. {winner} takes place 1, and has the lowest mean on "
            f"{winners.count(winner)} of the nine functions.",
        ),
    ]
    rows = [row for f in FUNCTIONS for method in methods for row in raw_rows(setup, f, method)]
    raw = Table("thresholds", "every run's best value", RAW_COLUMNS, rows)
    return Section("Tables 4 and 5: thresholds", [text, means, ranking, tests], claims, raw=[raw])


if __name__ == "__main__":
    sys.exit(main([experiment]))
