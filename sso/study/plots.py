"""Convergence plots. matplotlib is optional, and is imported only when one is asked for."""

import io
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sso.errors import SettingError
from sso.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "pdf", "svg")
_MOST_RUNS_DRAWN = 50
_COLOUR = "#1f5fa8"


def check_plot_file(path: str | os.PathLike[str]) -> None:
    """Raises now whatever would stop `save_convergence` after a long run."""
    file = Path(path)
    if _format(file) not in FORMATS:
        raise SettingError(f"the plot file {file} must end in .{', .'.join(FORMATS)}")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise SettingError("plots need matplotlib; run: pip install matplotlib") from None
    try:
        with open(file, "ab") if file.exists() else tempfile.TemporaryFile(dir=file.parent):
            pass
    except OSError as error:
        raise _unwritable(file, error) from None


def convergence_figure(result: Result) -> "Figure":
    """Best value so far against generation: the runs, with their median and quartiles."""
    from matplotlib.figure import Figure

    generations = result.history_generations
    history = np.ma.masked_invalid(result.history.astype(np.float64))
    runs = len(history)
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    marker = "o" if len(generations) == 1 else None

    # A run with nothing finite yet ranks last, so it cannot flatter the median.
    with np.errstate(invalid="ignore"):
        quartiles = np.quantile(history.filled(np.inf), [0.25, 0.5, 0.75], axis=0)
    low, median, high = np.ma.masked_invalid(quartiles)
    axes.plot(generations, median, color=_COLOUR, lw=2, marker=marker, label="median", zorder=3)
    if runs > 1:
        axes.fill_between(
            generations, low, high, color=_COLOUR, alpha=0.25, lw=0, label="quartiles"
        )
        lines = axes.plot(generations, history[:_MOST_RUNS_DRAWN].T, color="0.7", lw=0.5, zorder=0)
        lines[0].set_label("runs" if runs <= _MOST_RUNS_DRAWN else f"first {_MOST_RUNS_DRAWN} runs")
        axes.legend(frameon=False, loc="upper right")

    if history.count() and 0 < 10 * history.min() < history.max():
        axes.set_yscale("log")
    axes.set(xlabel="Generation", ylabel="Best value so far")
    title = (
        f"{result.algorithm['name']} on {result.objective}: {len(result.x)} variables, "
        f"{result.algorithm['pop']} particles, {runs} run{'s' if runs > 1 else ''}"
    )
    axes.set_title(title, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    return figure


def save_convergence(result: Result, path: str | os.PathLike[str]) -> None:
    file = Path(path)
    check_plot_file(file)
    # Drawn first, so that a failure to draw leaves an older file as it was.
    image = io.BytesIO()
    convergence_figure(result).savefig(image, format=_format(file), dpi=150)
    try:
        file.write_bytes(image.getvalue())
    except OSError as error:
        raise _unwritable(file, error) from None


def _format(file: Path) -> str:
    return file.suffix[1:].lower()


def _unwritable(file: Path, error: OSError) -> SettingError:
    return SettingError(f"cannot write the plot to {file}: {error.strerror}")
