"""TSPLIB's distances between points (Reinelt, 1991), and the unrounded Euclidean one."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]

UNROUNDED = "EUCLIDEAN"

_TSPLIBS_PI, _EARTH_RADIUS = 3.141592, 6378.388


class Metric(NamedTuple):
    columns: int | None  # of the coordinates; None for two or three
    between: Callable[[Reals, Reals], Reals]  # rows of points
    # No distance is less than `least` times the Euclidean one in the last two coordinates of
    # `for_kernel`, apart from rounding. None is more than `most` times the sum of the gaps.
    least: float = 1
    most: float = 1


def _nearest(distance: Reals) -> Reals:
    return np.floor(distance + 0.5)


def _square(a: Reals, b: Reals) -> Any:
    return sum(np.moveaxis((a - b) ** 2, -1, 0))


def _manhattan(a: Reals, b: Reals) -> Reals:
    return _nearest(np.asarray(sum(np.moveaxis(abs(a - b), -1, 0))))


def _maximum(a: Reals, b: Reals) -> Reals:
    return _nearest(abs(a - b).max(axis=-1))


def _rounded_euclidean(a: Reals, b: Reals) -> Reals:
    return _nearest(np.sqrt(_square(a, b)))


def _radians(points: Reals) -> Reals:
    """From DDD.MM."""
    degrees = np.trunc(points)
    return _TSPLIBS_PI * (degrees + 5 * (points - degrees) / 3) / 180


def _geographical(a: Reals, b: Reals) -> Reals:
    a, b = _radians(a), _radians(b)
    q1, q2 = np.cos(a[..., 1] - b[..., 1]), np.cos(a[..., 0] - b[..., 0])
    q3 = np.cos(a[..., 0] + b[..., 0])
    cosine = np.clip(0.5 * ((1 + q1) * q2 - (1 - q1) * q3), -1, 1)
    distance: Reals = np.floor(_EARTH_RADIUS * np.arccos(cosine) + 1)
    return distance


def _xray(speeds: tuple[float, float, float]) -> Callable[[Reals, Reals], Reals]:
    """The time of the slowest of three motors, the first of which turns full circle."""

    def between(a: Reals, b: Reals) -> Reals:
        gaps = abs(a - b)
        gaps[..., 0] = np.minimum(gaps[..., 0], abs(gaps[..., 0] - 360))
        return _nearest(100 * (gaps / speeds).max(axis=-1))

    return between


_DIAGONAL = math.sqrt(2)

# In the order of kernels/search/problems/metrics.cuh, after EXPLICIT.
METRICS = {
    UNROUNDED: Metric(None, lambda a, b: np.sqrt(_square(a, b))),
    "EUC_2D": Metric(2, _rounded_euclidean),
    "EUC_3D": Metric(3, _rounded_euclidean),
    "CEIL_2D": Metric(2, lambda a, b: np.ceil(np.sqrt(_square(a, b)))),
    "MAN_2D": Metric(2, _manhattan),
    "MAN_3D": Metric(3, _manhattan),
    "MAX_2D": Metric(2, _maximum, 1 / _DIAGONAL),
    "MAX_3D": Metric(3, _maximum, 1 / _DIAGONAL),
    "ATT": Metric(2, lambda a, b: np.ceil(np.sqrt(_square(a, b) / 10)), 1 / math.sqrt(10)),
    "GEO": Metric(2, _geographical, _EARTH_RADIUS, 2 * _EARTH_RADIUS),
    "XRAY1": Metric(3, _xray((1, 1, 1)), 100 / _DIAGONAL, 100),
    "XRAY2": Metric(3, _xray((1.25, 1.5, 1.15)), 100 / 1.5 / _DIAGONAL, 100),
}


def for_kernel(metric: str, points: Reals) -> Reals:
    """Three columns. A GEO point becomes a unit vector, and a point in the plane gets a 0 first."""
    if metric == "GEO":
        latitude, longitude = _radians(points).T
        across = np.cos(latitude)
        return np.column_stack(
            [np.sin(latitude), across * np.cos(longitude), across * np.sin(longitude)]
        )
    return np.pad(points, [(0, 0), (3 - points.shape[1], 0)])
