"""A first tour, and the drawing of one."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sso.discrete.neighbourhoods import Solution
from sso.discrete.problems.metrics import Reals
from sso.figures import line_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEWEST_CITIES_FOR_A_TREE = 3000  # below this, importing SciPy's takes longer than it saves
_LISTED, _MORE_LISTED = 16, (128, 1024, 8192)


def nearest_neighbour_tour(
    n: int, distance: Callable[[int, NDArray[Any]], NDArray[Any]], points: Reals | None
) -> Solution:
    """From city 0. Among many points, it goes by their distance in space."""
    if points is not None and n >= _FEWEST_CITIES_FOR_A_TREE:
        # Equal points would crowd each other's lists.
        places, place_of = np.unique(points, axis=0, return_inverse=True)
        order = _through_space(places, int(place_of.flat[0]))
        return np.argsort(np.argsort(order)[place_of.ravel()], kind="stable")
    tour, left = [0], np.arange(1, n)
    while len(left):
        nearest = distance(tour[-1], left).argmin()
        tour.append(left[nearest])
        left = np.delete(left, nearest)
    return np.array(tour, np.int64)


def _through_space(points: Reals, first: int) -> list[int]:
    from scipy.spatial import KDTree

    tree, n = KDTree(points), len(points)
    lists = tree.query(points, _LISTED)[1]
    is_left = np.arange(n + 1) < n  # the tree fills a short list with n

    def candidates(here: int) -> Iterator[NDArray[Any]]:
        yield lists[here]
        yield from (tree.query(points[here], count)[1] for count in _MORE_LISTED)
        left = np.flatnonzero(is_left)
        yield left[[((points[left] - points[here]) ** 2).sum(axis=1).argmin()]]

    order = [first]
    while len(order) < n:
        is_left[order[-1]] = False
        near = next(each for each in candidates(order[-1]) if is_left[each].any())
        order.append(near[is_left[near].argmax()])
    return order


def draw_tour(axes: "Axes", points: Reals, tour: Solution, title: str) -> None:
    closed = points[np.append(tour, tour[0])]
    size = min(4.0, 60 / len(tour) ** 0.5)
    axes.plot(closed[:, 0], closed[:, 1], ".-", color=line_style(0)[0], lw=size / 4, ms=size)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_title(title, parse_math=False)
