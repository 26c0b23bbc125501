"""How time and memory grow: in small steps, to find any cliff, and at ten times each workload.

    python -m experiments.performance.growth [--plot FILE]

It needs a GPU. The chart, on which JAX is timed too, needs JAX and matplotlib.
"""

import itertools
from pathlib import Path

import numpy as np

import sso
from experiments.timing import (
    import_jax_baseline,
    jax_seconds,
    new_parser,
    our_seconds,
    run_script,
    show,
)
from experiments.workloads import WORKLOADS, Workload
from sso.study.plots import Curve, check_plot_file, log_log_grid, save_figure
from sso.study.tables import Cell

STEPS_IN_A_DECADE = 10
JAX_EVERY = 7  # steps, since each shape costs it a compile

# What grows, from what to what, and the rest of the shape.
SWEEPS = {
    "Particles, of 50 variables": ("pop", 10, 1_000_000, Workload(0, 50, 1000)),
    "Variables, of 1,000 particles": ("dim", 2, 2000, Workload(1000, 0, 1000)),
}
TENFOLD = {"paper": "pop", "batch": "runs", "wide": "pop", "huge": "pop"}


def resized(workload: Workload, field: str, size: int) -> Workload:
    return workload._replace(**{field: size})  # type: ignore[arg-type]


def sweep(field: str, low: int, high: int, base: Workload) -> dict[int, Workload]:
    steps = round(STEPS_IN_A_DECADE * np.log10(high / low))
    sizes = sorted({round(size) for size in np.geomspace(low, high, steps + 1)})
    return {size: resized(base, field, size) for size in sizes}


def steepest_step(curve: Curve) -> list[Cell]:
    """The neighbours between which time rises most beyond the rise in work."""
    steps = itertools.pairwise(zip(curve.x, curve.y, strict=True))
    excess, before, after = max((y1 / y0 / (x1 / x0), x0, x1) for (x0, y0), (x1, y1) in steps)
    return [len(curve.x), f"{before:,} to {after:,}", after / before, excess * after / before]


def tenfold_row(name: str, field: str, backend: sso.Backend) -> list[Cell]:
    small = WORKLOADS[name]
    large = resized(small, field, 10 * getattr(small, field))
    try:
        first, second = (each.run(0, backend=backend) for each in (small, large))
    except sso.SizeError:
        return [name, field, None, None, None]
    before, after = (our_seconds(each, 3, backend=backend) for each in (small, large))
    return [name, field, second.form, after / before, second.memory_bytes / first.memory_bytes]


def main() -> None:
    parser = new_parser()
    parser.add_argument("--plot", type=Path, metavar="FILE", help="a PNG, PDF or SVG")
    plot = parser.parse_args().plot
    backend = sso.choose_backend("cuda")
    if plot:
        check_plot_file(plot)
        import_jax_baseline()

    panels = {}
    for title, definition in SWEEPS.items():
        shapes = sweep(*definition)
        ours = [1e3 * our_seconds(each, 5, backend=backend) for each in shapes.values()]
        panels[title] = {"cuda-sso": Curve(list(shapes), ours)}
        if plot:
            sizes = list(shapes)[::-JAX_EVERY]
            theirs = [1e3 * jax_seconds(shapes[size]) for size in sizes]
            panels[title]["SSO in JAX"] = Curve(sizes, theirs)
    show(
        f"The steepest step between neighbouring shapes on the {backend.device}",
        {"What grows": "", "Shapes": "d", "Step": "", "Work grows": ".2f", "Time grows": ".2f"},
        [[title, *steepest_step(curves["cuda-sso"])] for title, curves in panels.items()],
    )
    if plot:
        save_figure(log_log_grid(panels, "Milliseconds for 1,000 generations"), plot)
    show(
        "Ten times each workload",
        {"Workload": "", "Tenfold": "", "Form": "", "Time grows": ".1f", "Memory grows": ".1f"},
        [tenfold_row(name, field, backend) for name, field in TENFOLD.items()],
    )


if __name__ == "__main__":
    run_script(main)
