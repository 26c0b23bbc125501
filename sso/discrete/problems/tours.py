"""A first tour, and the drawing of one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sso.discrete.neighbourhoods import Solution
from sso.discrete.problems.metrics import Reals
from sso.figures import line_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEWEST_CITIES_FOR_LISTS = 3000  # below this, importing SciPy's tree takes longer than it saves
_LISTED = 24


def nearest_neighbour_tour(
    n: int, distance: Callable[[int, NDArray[Any]], NDArray[Any]], points: Reals | None
) -> Solution:
    """From city 0. With many points, a city's list of the nearest in space is tried first."""
    lists: Any = np.zeros((n, 0), int)
    if points is not None and n >= _FEWEST_CITIES_FOR_LISTS:
        from scipy.spatial import KDTree

        lists = KDTree(points).query(points, _LISTED)[1]
    tour, is_left, left = [0], np.arange(n) > 0, np.arange(n)
    for _ in range(n - 1):
        near = lists[tour[-1]]
        near = near[is_left[near]]
        if not len(near):
            left = left[is_left[left]]
            near = left[[distance(tour[-1], left).argmin()]]
        tour.append(near[0])
        is_left[near[0]] = False
    return np.array(tour, np.int64)


def draw_tour(axes: "Axes", points: Reals, tour: Solution, title: str) -> None:
    closed = points[np.append(tour, tour[0])]
    size = min(4.0, 60 / len(tour) ** 0.5)
    axes.plot(closed[:, 0], closed[:, 1], ".-", color=line_style(0)[0], lw=size / 4, ms=size)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_title(title, parse_math=False)
