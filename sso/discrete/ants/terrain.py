"""What a colony needs to know of a problem."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from numpy.typing import NDArray

from sso.discrete.ants.settings import ACO
from sso.discrete.instance import Instance
from sso.discrete.neighbourhoods import Solution


class Terrain(ABC):
    """A problem in the kernels' terms. They minimize, and have their own form of a solution."""

    library: ClassVar[str]  # that the guide needs. Importing it counts as loading, not as solving

    # What SciPy worked out for the ants. A checkpoint keeps it, since trails mean nothing without.
    guide: NDArray[Any]
    only_form: str | None  # of the search, if it does not have both

    # As in kernels/ants/colony.cuh.
    candidates: int
    trail_count: int
    least_trail: float
    sequence: int
    floor: float | None = None
    way_bytes = 0
    warps = 1  # that may share an ant's turn

    @abstractmethod
    def __init__(self, problem: Any, settled: ACO, guide: NDArray[Any] | None) -> None: ...

    @staticmethod
    @abstractmethod
    def settled(problem: Any, asked: ACO) -> ACO:
        """With every setting chosen. None depends on the hardware."""

    @staticmethod
    @abstractmethod
    def longest_scan(problem: Any, settled: ACO) -> int:
        """The most moves in a scan that the device could share."""

    @staticmethod
    @abstractmethod
    def work_of_an_ant(problem: Any, settled: ACO) -> int:
        """Roughly, in light moves."""

    @abstractmethod
    def instance(self, on_gpu: bool) -> Instance:
        """Its source is the search's file."""

    @abstractmethod
    def start(self) -> Solution:
        """For a colony with no ants."""

    @abstractmethod
    def encoded(self, x: Solution) -> Solution: ...

    @abstractmethod
    def decoded(self, row: Solution) -> Solution: ...

    def as_cost(self, target: float) -> float:
        return target

    def as_values(self, costs: NDArray[Any]) -> NDArray[Any]:
        return costs

    def remarks(self, values: NDArray[Any]) -> dict[str, Any]:
        """Fields for the result of runs that reached these."""
        return {}
