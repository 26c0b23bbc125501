"""Checks what a user's function returned. The errors name the shape."""

from typing import Any

import numpy as np

from sso.continuous.bounds import Reals
from sso.errors import SettingError, SettingTypeError

ROWS_NOT_COLUMNS = (
    "With vectorized=True, x has one row for each particle, where SciPy passes one column for "
    "each: index it as x[:, i] and sum over axis=1, or pass x.T to a function written for SciPy"
)


def as_reals(returned: Any, who: str) -> Reals:
    """On the host, in float64."""
    if not isinstance(returned, np.ndarray):
        if hasattr(returned, "detach"):  # PyTorch
            returned = returned.detach().double().cpu()
        elif hasattr(returned, "__cuda_array_interface__") and hasattr(returned, "get"):  # CuPy
            returned = returned.get()
    try:
        array = np.asarray(returned)
    except ValueError:
        shapes = ", ".join(str(np.shape(part)) for part in returned)
        raise SettingError(
            f"{who} returned {len(returned)} parts, of the shapes {shapes}"
        ) from None
    if isinstance(returned, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(returned), np.nan, array).astype(np.float64)
    # Fractions, decimals and very long integers arrive as objects.
    numbers = array.dtype.kind == "O" and all(hasattr(each, "__float__") for each in array.flat)
    if array.dtype.kind not in "biuf" and not numbers:
        shown = repr(returned) if array.size == 1 else f"an array of {array.dtype}"
        raise SettingTypeError(f"{who} returned {shown}, and not real numbers")
    return array.astype(np.float64, copy=False)


def one_value(returned: Any) -> float:
    array = as_reals(returned, "the objective")
    if array.size != 1:
        raise SettingError(
            f"the objective must return one number, but returned the shape {array.shape}"
        )
    return float(array.item())


def value_for_each_row(returned: Any, rows: int, dim: int) -> Reals:
    array = as_reals(returned, "the objective")
    if array.shape == (rows,):
        return array
    if array.shape == (rows, 1) or array.size == rows == 1:
        return array.reshape(rows)
    raise wrong_shape("the objective", array, rows, dim, f"({rows},)")


def wrong_shape(who: str, array: Reals, rows: int, dim: int, wanted: str) -> SettingError:
    hint = f". {ROWS_NOT_COLUMNS}" if dim in array.shape or array.ndim == 0 else ""
    return SettingError(
        f"{who} was given x of the shape ({rows}, {dim}) and must return the shape {wanted}, "
        f"but returned {array.shape}{hint}"
    )
