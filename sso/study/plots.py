"""Figures with a panel for each of several results or curves."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sso.figures import (
    check_plot_file,
    convergence_figure,
    draw_quartiles,
    fit_scale,
    line_style,
    new_panels,
    require_matplotlib,
    save_figure,
)
from sso.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "Curve",
    "check_plot_file",
    "convergence_figure",
    "convergence_grid",
    "log_log_grid",
    "require_matplotlib",
    "save_figure",
    "shared_legend",
]


class Curve(NamedTuple):
    x: Sequence[float]
    y: Sequence[float]
    remark: str = ""  # shown in its own panel's legend


def convergence_grid(panels: Mapping[str, Mapping[str, Result]]) -> "Figure":
    """A panel for each title, with the median and quartiles of each labelled result."""
    figure, all_axes = new_panels(len(panels), columns=3, size=(3.6, 2.6))
    labels = _labels(panels)
    for axes, (title, results) in zip(all_axes, panels.items(), strict=True):
        for label, result in results.items():
            draw_quartiles(axes, result, labels.index(label), label)
        fit_scale(axes, list(results.values()))
        axes.set_title(title, parse_math=False, fontsize=11)
    figure.supxlabel("Generation")
    figure.supylabel("Best value so far: median and quartiles")
    shared_legend(figure, labels)
    return figure


def log_log_grid(panels: Mapping[str, Mapping[str, Curve]], y_label: str) -> "Figure":
    """A panel on log axes for each x label, with its labelled curves."""
    figure, all_axes = new_panels(len(panels), columns=2, size=(5.2, 3.6))
    labels = _labels(panels)
    for axes, (x_label, curves) in zip(all_axes, panels.items(), strict=True):
        for label, curve in curves.items():
            colour, dashes = line_style(labels.index(label))
            axes.loglog(
                curve.x, curve.y, color=colour, ls=dashes, marker="o", ms=4, label=curve.remark
            )
        axes.set_xlabel(x_label, parse_math=False)
        if any(curve.remark for curve in curves.values()):
            axes.legend(frameon=False, loc="upper left", fontsize=9)
    figure.supylabel(y_label)
    shared_legend(figure, labels)
    return figure


def _labels(panels: Mapping[str, Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(label for series in panels.values() for label in series))


def shared_legend(figure: "Figure", labels: Sequence[str]) -> None:
    from matplotlib.lines import Line2D

    styles = map(line_style, range(len(labels)))
    lines = [Line2D([], [], color=colour, ls=dashes) for colour, dashes in styles]
    columns = 4 if len(figure.axes) > 1 else 2
    legend = figure.legend(lines, labels, loc="outside upper center", ncols=columns, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
