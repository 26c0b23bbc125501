"""A problem as the kernels get it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sso.discrete.neighbourhoods import Space
from sso.errors import SizeError
from sso.runtime.sources import SourceFile

MOST_ARRAYS = 8
LARGEST_WHOLE_COST = 2**62  # it stands for infinity in the kernels
LARGEST_REAL_COST = 1e300

_C_TYPES = {
    "uint8": "unsigned char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "float64": "double",
}


class Instance(NamedTuple):
    source: str | SourceFile  # a path is absolute, or relative to kernels/
    space: Space
    arrays: tuple[NDArray[Any], ...]
    cost: np.dtype[Any]
    change: np.dtype[Any]
    switches: tuple[tuple[str, int | str], ...] = ()
    types: tuple[tuple[str, np.dtype[Any]], ...] = ()

    def c_types(self) -> dict[str, str]:
        """By the names that the kernels use."""
        dtypes = {"Value": self.space.dtype, "Cost": self.cost, "Change": self.change}
        return {name: c_type(dtype) for name, dtype in (*dtypes.items(), *self.types)}


def c_type(dtype: DTypeLike) -> str:
    return _C_TYPES[np.dtype(dtype).name]


def worst(dtype: np.dtype[Any]) -> float:
    """As in kernels/search/types.cuh."""
    return 2 ** (8 * dtype.itemsize - 2) if dtype.kind == "i" else np.inf


def change_dtype(cost: np.dtype[Any], largest: float) -> np.dtype[Any]:
    """`largest` bounds every change, and each sum on the way to one."""
    narrow = np.dtype(np.int32)
    return narrow if cost.kind == "i" and largest < worst(narrow) else cost


def check_cost_fits(largest: float, cost: np.dtype[Any]) -> None:
    limit = LARGEST_WHOLE_COST if cost.kind == "i" else LARGEST_REAL_COST
    if not largest < limit:
        raise SizeError(
            f"sums of these data could reach {largest:.3g}, and the limit in {cost} is "
            f"{limit:.3g}; scale them down"
        )
