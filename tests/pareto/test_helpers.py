"""The helpers of kernels/strategies/pareto against plain NumPy."""

import moocore
import numpy as np
import pytest

import sso
from tests.support.backends import quick_cpu


def kept_after_one_generation(algorithm, first, second):
    """Which values survive, if those of the parents and of the children are these."""
    search = sso.Optimizer(
        (0, 1), dim=2, objectives=first.shape[1], algorithm=algorithm, seed=1, backend=quick_cpu()
    )
    for values in (first, second):
        search.ask()
        search.tell(values)
    kept = search._runs.parents(0, len(first)).values
    return sorted(map(tuple, kept)), search.result()


def crowding(front):
    room = np.zeros(len(front))
    for column in front.T:
        order = np.argsort(column)
        room[order[1:-1]] += (column[order[2:]] - column[order[:-2]]) / np.ptp(column)
        room[order[[0, -1]]] = np.inf
    return room


@pytest.mark.parametrize("tilt", [0, 1, 50])
def test_nsga2_keeps_whole_fronts_and_then_the_least_crowded(tilt):
    values = np.random.default_rng(tilt).random((120, 3))
    values[:, 0] -= tilt * values[:, 1]
    ranks = moocore.pareto_rank(values)
    room = np.zeros(len(values))
    for rank in set(ranks):
        room[ranks == rank] = crowding(values[ranks == rank]) if sum(ranks == rank) > 1 else 0
    expected = values[np.lexsort([-room, ranks])[:60]]
    kept, front = kept_after_one_generation(sso.NSGA2(60), values[:60], values[60:])
    assert kept == sorted(map(tuple, expected))
    assert front.fun.tolist() == sorted(moocore.filter_dominated(expected).tolist())


@pytest.mark.parametrize("pop", [2, 34, 64])
def test_every_parent_of_nsga2_enters_two_tournaments(pop):
    """Children here are copies of the winners, and each parent dominates all later ones."""
    algorithm, tallies = sso.NSGA2(pop, crossover=0, mutated=0), []
    for seed in range(20):
        search = sso.Optimizer(
            (0, 1), dim=1, objectives=2, algorithm=algorithm, seed=seed, backend=quick_cpu()
        )
        parents = search.ask()
        search.tell(np.repeat(np.arange(pop), 2).reshape(pop, 2))
        tallies.append((parents == search.ask().T).sum(axis=1))
    wins = np.array(tallies)
    assert (wins[:, 0] == 2).all()
    assert (wins[:, -1] == 0).all()
    assert wins.max() == 2
    assert wins.mean(axis=0) == pytest.approx(np.linspace(2, 0, pop), abs=0.6)


def test_copies_come_after_every_other_point_of_their_front():
    line = np.array([[k, -k, 0] for k in range(7)], float)
    values = np.vstack([line[[0] * 5], line])
    kept, _ = kept_after_one_generation(sso.NSGA2(6), values[:6], values[6:])
    assert len(set(kept)) == 6


def test_nsga3_gives_each_direction_its_nearest_point_whatever_the_scales():
    lattice = np.array([(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)]) / 4
    others = 0.95 * lattice + 0.05 * np.random.default_rng(0).dirichlet([1, 1, 1], 15)
    scales = np.array([1e-6, 1, 1e5])
    kept, _ = kept_after_one_generation(sso.NSGA3(15), others * scales + 7, lattice * scales + 7)
    assert kept == sorted(map(tuple, lattice * scales + 7))


def test_an_archive_keeps_only_the_first_front():
    values = np.random.default_rng(3).random((80, 3))
    _, front = kept_after_one_generation(sso.MOSSO(40), values[:40], values[40:])
    assert front.fun.tolist() == sorted(moocore.filter_dominated(values).tolist())
