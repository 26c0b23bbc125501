"""Ranks the variants across the problems, and tests their differences."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import stats

from sso.study.report import Section
from sso.study.statistics import Values, friedman, mann_whitney
from sso.study.sweep.report.groups import Groups
from sso.study.tables import Cell, Column, Table

MOST_GROUPS = 10_000
MOST_VARIANTS_TESTED = 8
MOST_PROBLEMS_TESTED = 50

_MOST_RUNS_TESTED = 5000
_LEVEL = 0.05


class Ranking(NamedTuple):
    problems: list[str]
    variants: list[str]  # the best first
    medians: dict[tuple[str, str], float]  # of the scores, where some run ended


def rank(groups: Groups) -> Ranking | None:
    """None if there are too many to compare."""
    if groups.count("problem") * groups.count("variant") > MOST_GROUPS:
        return None
    with np.errstate(over="ignore"):
        medians = {(g.problem, g.variant): float(np.median(g.scores)) for g in groups if g.ended}
    problems, variants = (list(dict.fromkeys(name[k] for name in medians)) for k in (0, 1))
    ranking = Ranking(problems, variants, medians)
    if (table := _complete_rows(ranking)).size:
        order = np.argsort(stats.rankdata(table, axis=1).mean(axis=0), kind="stable")
        return ranking._replace(variants=[variants[k] for k in order])
    return ranking


def ranks_section(ranking: Ranking | None) -> Section:
    if ranking is None:
        text = f"Problems times variants come to over {MOST_GROUPS:,}, too many to rank and draw."
        return Section("Ranks", [text])
    table = _complete_rows(ranking)
    if len(ranking.variants) < 2 or not table.size:
        return Section("Ranks", ["Ranks need two variants, and a problem on which all have run."])
    ranks = stats.rankdata(table, axis=1)
    firsts = (table == table.min(axis=1, keepdims=True)).sum(axis=0)
    rows = list(zip(ranking.variants, ranks.mean(axis=0).tolist(), firsts.tolist(), strict=True))
    columns = [Column("Variant"), Column("Mean rank", ".2f"), Column("First on", ",d")]
    text = (
        "On each problem the variants are ranked by their median run, where a run that is "
        "infeasible or not finite counts as the worst."
    )
    if left_out := len(ranking.problems) - len(table):
        text += f" Left out, as some variant has only failed runs or none there: {left_out:,}."
    if len(table) < 2:
        test = "Friedman's test needs two problems."
    else:
        statistic, p_value = friedman(list(ranks.T))
        test = (
            f"Friedman's test, with the {len(table):,} problems as blocks: statistic "
            f"{statistic:.4g}, p = {p_value:.3g}. With few problems this p is rough."
        )
    return Section("Ranks", [text, Table("ranks", "Mean ranks", columns, rows), test])


def pairs_section(groups: Groups, ranking: Ranking) -> Section:
    variants = ranking.variants[:MOST_VARIANTS_TESTED]
    problems = ranking.problems[:MOST_PROBLEMS_TESTED]
    names, samples = [], []
    for problem in problems:
        present = [variant for variant in variants if (problem, variant) in ranking.medians]
        scores = {v: _thinned(groups.group(problem, v).scores) for v in present}
        for first, second in itertools.combinations(present, 2):
            ranks = stats.rankdata(np.concatenate([scores[first], scores[second]]))
            names.append((problem, first, second))
            samples.append((ranks[: len(scores[first])], ranks[len(scores[first]) :]))
    if not names:
        return Section("Pairwise tests", ["They need two variants on one problem."])
    rows: list[list[Cell]] = []
    for (problem, first, second), found in zip(names, mann_whitney(samples), strict=True):
        better = "" if found.corrected_p_value >= _LEVEL else first if found.effect > 0 else second
        rows.append([problem, first, second, *found, better])
    columns = [*map(Column, ("Problem", "First", "Second"))]
    columns += [Column("p", ".3g"), Column("Holm's p", ".3g"), Column("Effect", "+.2f")]
    text = (
        f"Two-sided Mann-Whitney tests, with Holm's correction over all {len(rows):,}. The effect "
        f"is +1 if each run of the first is the better. One is called better at {_LEVEL}."
    )
    if len(variants) < len(ranking.variants):
        text += (
            f" Only the {len(variants)} variants of the best ranks are tested. The same runs chose "
            "them, which the correction does not allow for."
        )
    if len(problems) < len(ranking.problems):
        text += f" Only the first {len(problems)} problems are tested."
    table = Table("pairwise", "Each pair on each problem", [*columns, Column("Better")], rows)
    return Section("Pairwise tests", [text, table])


def _complete_rows(ranking: Ranking) -> Values:
    rows = ([ranking.medians.get((p, v)) for v in ranking.variants] for p in ranking.problems)
    return np.array([row for row in rows if None not in row], np.float64)


def _thinned(scores: Values) -> Values:
    return scores[:: -(-len(scores) // _MOST_RUNS_TESTED)]
