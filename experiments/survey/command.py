"""The command line of these experiments, and how they time a call."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import sso
from experiments.reports import Setup, Study
from experiments.timing import warm_seconds
from sso.runtime.host import side_by_side

Call = dict[str, Any]  # keywords of `minimize`

PREFACE = """\
The sources are Tan and Ding, "A survey on GPU-based implementation of swarm intelligence
algorithms", IEEE Transactions on Cybernetics 46(9), and Luong, "Parallel Metaheuristics on GPU"
(2011). We have neither their code nor their hardware, and our copies lack the values in their
figures. So these are their experiments on our kernels, at sizes of our choosing."""

main = Study("Parallel models, islands and other algorithms", PREFACE, Setup).main

ONE_THREAD: Call = {"backend": "cpu", "threads": 1}
ALL_CORES: Call = {"backend": "cpu"}


def can_run(setup: Setup, call: Call) -> bool:
    return setup.has_gpu or call["backend"] != "cuda"


def run(call: Call, seed: int, **changes: Any) -> sso.Result:
    return sso.minimize(**{**call, **changes}, seed=seed).uninterrupted()


def compile_all(setup: Setup, calls: Iterable[Call]) -> None:
    side_by_side(partial(run, call, 0, generations=0) for call in calls if can_run(setup, call))


def milliseconds(setup: Setup, call: Call) -> float | None:
    """The median of whole warm calls."""
    if not can_run(setup, call):
        return None
    return 1e3 * warm_seconds(lambda repeat: run(call, setup.seed, first_run=repeat), setup.repeats)
