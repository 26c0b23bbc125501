"""The result of an optimization."""

import math
from typing import Any

import numpy as np


class Result(dict[str, Any]):
    """A dict whose keys are also attributes, with the fields of SciPy's `OptimizeResult`.

    It is no subclass of that, because importing `scipy.optimize` takes longer than most runs.
    """

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the result has no field {name!r}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(f"{name:>{width}}: {_brief(value)}" for name, value in self.items())

    def uninterrupted(self) -> "Result":
        """Itself, unless Ctrl-C cut it short: then this raises, to stop a whole script."""
        if self.interrupted:
            raise KeyboardInterrupt
        return self

    def to_json(self) -> dict[str, Any]:
        """The fields as plain values for strict JSON, in which NaN and infinities are None."""
        return dict(plain(self))


def _brief(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return str(value)
    if value.ndim > 1:
        return f"array of {' x '.join(map(str, value.shape))}"
    return np.array2string(value, precision=5, threshold=6, edgeitems=3, max_line_width=200)


def plain(value: Any) -> Any:
    """The value as strict JSON can hold it."""
    if isinstance(value, np.ndarray):
        return np.ma.masked_invalid(value).tolist()
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
