"""Times that were measured at some sizes, and what they imply between and beyond those."""

import bisect
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_HUGE = 2**30
_ROW_OVERHEAD = 16  # a particle itself costs about as much as this many variables


class Time(NamedTuple):
    seconds: float
    spread: float = 0.0  # half of the range of the repeats, in seconds

    def times(self, factor: float) -> "Time":
        return Time(self.seconds * factor, self.spread * factor)

    def less(self, other: "Time") -> "Time":
        return self.times(max(0.0, 1 - other.seconds / self.seconds))


def total(times: Iterable[Time]) -> Time:
    """Spreads add in full, since a busy machine slows every part at once."""
    parts = list(times)
    return Time(sum(part.seconds for part in parts), sum(part.spread for part in parts))


class Point(NamedTuple):
    dim: int  # 1 where it plays no part
    size: int  # particles, or bytes
    seconds: float
    spread: float


class Timings:
    """One quantity. Between two points it follows a power law.

    Below the least size it stays as it is, and beyond the largest it grows in proportion. Outside
    the dims it goes on as between the nearest two, and a longer row is at least as much work as
    several shorter ones.
    """

    def __init__(self, points: Iterable[Point]) -> None:
        self.points = sorted(points)
        self._dims = sorted({point.dim for point in self.points})
        self._curves = [[each for each in self.points if each.dim == dim] for dim in self._dims]

    @property
    def largest_dim(self) -> int:
        return self._dims[-1]

    def at(self, size: int = 1, dim: int = 1) -> Time:
        if len(self._dims) == 1:
            return _along(self._curves[0], size)
        time = self._across(size, dim)
        if dim <= self.largest_dim:
            return time
        # In a small swarm, fixed costs hide how a row's work grows. A huge one shows it.
        longest = self._curves[-1]
        growth = self._across(_HUGE, dim).seconds / _along(longest, _HUGE).seconds
        growth = max(growth, (dim + _ROW_OVERHEAD) / (self.largest_dim + _ROW_OVERHEAD))
        return max(time, _along(longest, size * growth))

    def _across(self, size: int, dim: int) -> Time:
        low = min(max(1, bisect.bisect(self._dims, dim)), len(self._dims) - 1) - 1
        ends = [_along(curve, size) for curve in self._curves[low : low + 2]]
        dims = [each + _ROW_OVERHEAD for each in self._dims[low : low + 2]]
        return _between(dims, ends, dim + _ROW_OVERHEAD)


def _along(curve: Sequence[Point], size: float) -> Time:
    above = bisect.bisect([point.size for point in curve], size)
    nearest = curve[max(0, above - 1) : above + 1]
    times = [Time(point.seconds, point.spread) for point in nearest]
    if len(nearest) == 1:
        return times[0].times(max(1, size / nearest[0].size))
    return _between([point.size for point in nearest], times, size)


def _between(places: Sequence[int], times: Sequence[Time], place: float) -> Time:
    low, high = times
    weight = math.log(place / places[0]) / math.log(places[1] / places[0])
    seconds = low.seconds * math.pow(high.seconds / low.seconds, weight)
    weight = min(max(0, weight), 1)
    share = (1 - weight) * low.spread / low.seconds + weight * high.spread / high.seconds
    return Time(seconds, seconds * share)
