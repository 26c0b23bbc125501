"""The result of an optimization."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from sso.errors import SettingError
from sso.figures import draw_convergence, new_axes
from sso.summary import brief, statistics_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Record(dict[str, Any]):
    """A dict whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the result has no field {name!r}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def to_json(self) -> dict[str, Any]:
        """The fields as plain values for strict JSON, in which NaN and infinities are None."""
        return dict(plain(self))


class Result(Record):
    """It has the fields of SciPy's `OptimizeResult`.

    It is no subclass of that, because importing `scipy.optimize` takes longer than most runs.
    """

    def __repr__(self) -> str:
        return brief(self) if "run_feasible" in self else f"Result({super().__repr__()})"

    def summary(self) -> dict[str, float]:
        """Statistics of `run_fun`, without the runs that are infeasible or not finite."""
        return statistics_of(self)

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """Draws the convergence curves, on a new pyplot figure unless `axes` is given."""
        axes = axes or new_axes()
        draw_convergence(axes, self)
        return axes

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each run, and a column for each variable."""
        try:
            import pandas
        except ImportError:
            raise SettingError("to_frame needs pandas; run: pip install pandas") from None
        columns = {name[4:]: value for name, value in self.items() if name.startswith("run_")}
        points = columns.pop("x")
        columns |= {f"x{index}": column for index, column in enumerate(points.T)}
        runs = pandas.RangeIndex(self.first_run, self.first_run + len(points), name="run")
        return pandas.DataFrame(columns, index=runs)

    def uninterrupted(self) -> "Result":
        """Itself, unless Ctrl-C cut it short: then this raises, to stop a whole script."""
        if self.interrupted:
            raise KeyboardInterrupt
        return self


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
