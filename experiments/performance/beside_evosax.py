"""Times PSO, DE and the GA beside evosax's, in whole warm calls. It needs a GPU, JAX and evosax.

python -m experiments.performance.beside_evosax [--algorithms pso de ga] [--workloads paper batch]
"""

import statistics
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import sso
from experiments.timing import import_jax_baseline, new_parser, run_script, show, timed_calls
from experiments.workloads import WORKLOADS, Workload
from sso.continuous.algorithms import as_algorithm
from sso.study.tables import Cell

ALGORITHMS = ("pso", "de", "ga")


def milliseconds_and_best(best_values: Callable[[int], Any]) -> tuple[float, float]:
    best_values(0)
    seconds, found = zip(*timed_calls(best_values), strict=True)
    values = [value for each in found for value in each.tolist()]
    return 1e3 * statistics.median(seconds), statistics.median(values)


def compare(name: str, workload: Workload, backend: sso.Backend) -> list[Cell]:
    from jax.errors import JaxRuntimeError

    from experiments.performance.baselines.evosax_runs import BEST_VALUES

    algorithm = replace(as_algorithm(name), pop=workload.pop)
    run = partial(workload.run_with, algorithm, backend=backend)
    ours, our_best = milliseconds_and_best(lambda seed: run(seed).run_fun)
    form = run(0).form
    try:
        theirs, their_best = milliseconds_and_best(partial(BEST_VALUES[name], workload))
    except JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        return [form, ours, "out of memory", None, our_best, None]
    return [form, ours, theirs, theirs / ours, our_best, their_best]


def main() -> None:
    parser = new_parser()
    parser.add_argument("--algorithms", nargs="+", choices=ALGORITHMS, default=ALGORITHMS)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    arguments = parser.parse_args()
    backend = sso.choose_backend("cuda")
    import_jax_baseline()

    columns = {"Workload": "", "Form": "", "Ours, ms": ",.2f", "evosax, ms": ",.2f"}
    columns |= {"Times as fast": ",.2f", "Our median best": ".3g", "Theirs": ".3g"}
    for name in arguments.algorithms:
        rows = [[each, *compare(name, WORKLOADS[each], backend)] for each in arguments.workloads]
        show(f"{name} on the {backend.device}", columns, rows)


if __name__ == "__main__":
    run_script(main)
