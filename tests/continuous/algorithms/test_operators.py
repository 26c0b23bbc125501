"""The GA's operators, each launched alone."""

import itertools
from contextlib import contextmanager

import numpy as np
import pytest
from scipy.stats import chisquare

import sso
from tests.support.reference_rivals import wheel_of

POP = 10_001  # it spans several tiles of the sort, and is no power of two
TOURNAMENT = sso.GA(POP, elites=0, tournament_size=3, crossover_rate=1)
RANK = sso.GA(POP, "rank", "one-point", "one", elites=0, pressure=2, crossover_rate=1)
ROULETTE = sso.GA(POP, "roulette", elites=0, crossover_rate=1)


@contextmanager
def population(backend, algorithm, scores=None):
    settings = {"dim": 13, "algorithm": algorithm, "runs": 2, "backend": backend}
    with sso.staged_swarm("sphere", (-5, 5), **settings) as swarm:
        swarm.advance(0, 0)
        if scores is not None:
            swarm.write("pbest_score", scores)
        yield swarm


@pytest.mark.parametrize(
    ("algorithm", "table", "share_up_to"),
    [
        (TOURNAMENT, None, lambda rank: 1 - (1 - rank) ** 3),
        (RANK, "sort_ranks", lambda rank: 1 - (1 - rank) ** 2),
        (ROULETTE, "sum_wheel", lambda rank: (rank - rank**3 / 3) * 1.5),
    ],
)
def test_selection_gives_each_its_chance(quick_backend, algorithm, table, share_up_to):
    ranks = np.random.default_rng(0).permutation(POP) / POP
    with population(quick_backend, algorithm, ranks**2) as swarm:
        for phase in filter(None, (table, "select_parents")):
            swarm.launch(phase, 1)
        chosen = ranks[swarm.read("parents")]
    for rank in (0.1, 0.3, 0.5, 0.9):
        assert np.mean(chosen < rank) == pytest.approx(share_up_to(rank), abs=0.01)


def test_the_sort_puts_nan_last_and_ties_in_order(quick_backend):
    scores = np.random.default_rng(0).choice([*range(500), np.nan, np.inf, -np.inf], (2, POP))
    with population(quick_backend, RANK, scores) as swarm:
        swarm.launch("sort_ranks", 1)
        order = swarm.read("ranking").view(np.int32)[..., 1]
    np.testing.assert_array_equal(order, np.argsort(scores, kind="stable"))


def test_the_wheel_copes_with_extreme_scores(quick_backend):
    scores = np.random.default_rng(0).uniform(-3e38, 3e38, (2, POP)).astype(np.float32)
    scores[1], scores[:, :3] = 7, [np.nan, np.inf, -np.inf]
    with population(quick_backend, ROULETTE, scores) as swarm:
        swarm.launch("sum_wheel", 1)
        wheels = swarm.read("wheel").astype(np.int64)
    for wheel, row in zip(wheels, scores, strict=True):
        assert wheel[:3].tolist() == [1, 2, 3 + 2**16]
        np.testing.assert_array_equal(wheel[3:] - wheel[2], wheel_of(row[3:]))


def children_of_0_and_1(backend, algorithm):
    with population(backend, algorithm) as swarm:
        swarm.write("pbest", np.arange(POP)[:, None] % 2)
        swarm.write("parents", [0, 1])
        swarm.launch("cross_over", 1)
        return swarm.read("x").reshape(-1, 13)


def test_uniform_crossover_tosses_a_coin_for_each_gene(quick_backend):
    genes = children_of_0_and_1(quick_backend, TOURNAMENT)
    np.testing.assert_allclose(genes.mean(axis=0), 0.5, atol=0.015)
    np.testing.assert_allclose(np.corrcoef(genes.T), np.eye(13), atol=0.03)


def test_one_point_crossover_cuts_anywhere_inside(quick_backend):
    genes = children_of_0_and_1(quick_backend, RANK)
    assert (np.diff(genes) >= 0).all()
    shares = np.bincount(genes.sum(axis=1).astype(int), minlength=14) / len(genes)
    np.testing.assert_allclose(shares[1:-1], 1 / 12, atol=0.01)
    assert shares[0] == shares[-1] == 0


@pytest.mark.parametrize(("algorithm", "untouched"), [(TOURNAMENT, (12 / 13) ** 13), (RANK, 0)])
def test_mutation_changes_one_gene_on_average_over_16_octaves(quick_backend, algorithm, untouched):
    with population(quick_backend, algorithm) as swarm:
        swarm.write("x", 0)
        swarm.launch("mutate", 1)
        genes = swarm.read("x").reshape(-1, 13)
    np.testing.assert_allclose((genes != 0).mean(axis=0), 1 / 13, atol=0.01)
    assert np.mean((genes == 0).all(axis=1)) == pytest.approx(untouched, abs=0.015)
    steps = genes[genes != 0]
    assert np.mean(steps > 0) == pytest.approx(0.5, abs=0.015)
    in_each_octave, _ = np.histogram(np.log2(abs(steps)), bins=16, range=(-16, 0))
    np.testing.assert_allclose(in_each_octave / len(steps), 1 / 16, atol=0.01)


def test_mutation_of_a_permutation_reverses_any_stretch_equally_often(quick_backend):
    algorithm, in_order = sso.GA(POP, mutation="permutation", elites=0), np.arange(13) / 4
    with population(quick_backend, algorithm) as swarm:
        swarm.write("x", in_order)
        swarm.launch("mutate", 1)
        children, counts = np.unique(swarm.read("x").reshape(-1, 13), axis=0, return_counts=True)
    assert set(map(tuple, children)) == {
        (*in_order[:low], *in_order[low : high + 1][::-1], *in_order[high + 1 :])
        for low, high in itertools.combinations(range(13), 2)
    }
    assert chisquare(counts).pvalue > 0.01
