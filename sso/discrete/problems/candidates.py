"""Each city's candidates: the few cities to which a good tour is likely to go from it.

Most are its nearest. In a cluster those all lie in the cluster, so a list also has the nearest city
in each direction: any that is nearer to this city than to those that were taken before it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.discrete.problems.metrics import Reals

Cities = NDArray[np.intp]
Distance = Callable[[Cities, Cities], NDArray[Any]]

MOST_CANDIDATES = 30  # a warp has two more lanes, for the best tour's edges

_NEAREST, _OF_EACH_SAMPLE, _THINNING = 32, 8, 6
_ROWS_AT_ONCE = 512
_HAIR = 1e-100


def candidate_lists(
    n: int, count: int, distance: Distance, points: Reals | None, symmetric: bool
) -> NDArray[np.int32]:
    """A row of `count` other cities for each, the nearest first. No step takes n x n of memory."""
    samples = [(np.arange(n), _NEAREST)]
    while symmetric and len(samples[-1][0]) > samples[-1][1]:
        samples.append((samples[-1][0][::_THINNING], _OF_EACH_SAMPLE))
    if points is not None:
        # A tree cannot split equal points, and would search all of them for each.
        points = np.column_stack([points, _HAIR * np.arange(n)])
    finders = [_finder(*sample, distance, points) for sample in samples]
    lists = np.empty((n, count), np.int32)
    for first in range(0, n, _ROWS_AT_ONCE):
        cities = np.arange(first, min(first + _ROWS_AT_ONCE, n))
        pools = np.sort(np.hstack([find(cities) for find in finders]), axis=1)
        lists[cities] = _chosen(cities, pools, count, distance, count // 3 * symmetric)
    return lists


def _finder(
    sample: Cities, wanted: int, distance: Distance, points: Reals | None
) -> Callable[[Cities], Cities]:
    """For some cities, the nearest ones in the sample."""
    wanted = min(wanted, len(sample))
    if points is None:
        return lambda cities: _nearest_in_matrix(cities, sample, wanted, distance)
    from scipy.spatial import KDTree

    tree = KDTree(points[sample])
    return lambda cities: sample[tree.query(points[cities], range(1, wanted + 1))[1]]


def _nearest_in_matrix(cities: Cities, sample: Cities, wanted: int, distance: Distance) -> Cities:
    # Each row starts behind its own city, or among equals all would list the same few.
    turned = sample[
        (np.searchsorted(sample, cities)[:, None] + np.arange(len(sample))) % len(sample)
    ]
    lengths = distance(cities[:, None], turned)
    limits = np.partition(lengths, wanted - 1, axis=1)[:, wanted - 1, None]
    is_nearer, is_tied = lengths < limits, lengths == limits
    places_left = wanted - is_nearer.sum(axis=1, keepdims=True)
    is_wanted = is_nearer | (is_tied & (is_tied.cumsum(axis=1) <= places_left))
    return np.asarray(turned[is_wanted].reshape(-1, wanted))


def _chosen(
    cities: Cities, pools: Cities, count: int, distance: Distance, directions: int
) -> Cities:
    is_void = (pools == cities[:, None]) | (np.diff(pools, axis=1, prepend=-1) == 0)
    lengths = distance(cities[:, None], pools)
    order = np.lexsort((lengths, is_void), axis=1)
    pools, lengths, is_void = (np.take_along_axis(a, order, 1) for a in (pools, lengths, is_void))

    rows, is_taken = np.arange(len(cities)), np.zeros(pools.shape, bool)
    is_open = ~is_void & (lengths != 0)  # a city in the same place lies in no direction
    for _ in range(directions):
        nearest = is_open.argmax(axis=1)
        is_taken[rows, nearest] |= is_open[rows, nearest]
        is_open &= ~is_taken & (lengths < distance(pools[rows, nearest, None], pools))
    places = np.sort(np.argsort(~is_taken, axis=1, kind="stable")[:, :count], axis=1)
    return np.take_along_axis(pools, places, axis=1)
