"""Turns what the searches found into a result."""

import math
import time
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sso.discrete.call import Call
from sso.discrete.settings import Solver
from sso.result import Result, read_history

# As kernels/search/standing.cuh numbers them.
_ENDINGS = (None, "target", "optimum", "local_optimum", "patience", "max_evals")


class Findings(NamedTuple):
    """In the problem's own terms, with a row for each run."""

    report: NDArray[Any]
    solutions: NDArray[Any]
    followed: NDArray[Any]  # their costs, as the kernels added them up
    history_slots: NDArray[Any]


def result_of(
    call: Call[Solver], found: Findings, rule: str, started: float, ran: dict[str, Any]
) -> Result:
    """`rule` ended the runs that did not end themselves. `ran` has the algorithm's own fields."""
    problem, stopping, report, cost = (
        call.problem,
        call.stopping,
        found.report,
        found.followed.dtype,
    )
    rows = found.solutions.astype(np.promote_types(problem.space.dtype, np.int64))
    run_x = np.array([problem.tidied(row) for row in rows])
    run_fun = np.array([problem.cost(row) for row in run_x], cost)
    _warn_of_disagreement(problem.name, found.followed, run_fun)

    sign = -1 if problem.maximize else 1
    rules = [_ENDINGS[code] or rule for code in report["ending"]]
    reached = sign * run_fun <= (math.nan if stopping.target is None else sign * stopping.target)
    rules = ["target" if hit else each for hit, each in zip(reached, rules, strict=True)]
    nit, nfev = np.maximum(report["generation"], 0).astype(np.int64), report["evaluations"].copy()
    history, sampled = read_history(found.history_slots, run_fun, int(nit.max()))
    final = run_fun[:, None]
    history = np.where(
        sampled >= nit[:, None], final, sign * np.maximum(sign * history, sign * final)
    )

    best = int(np.argsort(sign * run_fun, kind="stable")[0])
    result = Result(
        x=run_x[best].copy(),
        fun=run_fun.item(best),
        nit=nit.item(best),
        nfev=nfev.item(best),
        success=None,
        message=None,
        stopped_by=rule if rule == "interrupt" else rules[best],
        interrupted=rule == "interrupt",
        history=history,
        history_generations=sampled,
        run_x=run_x,
        run_fun=run_fun,
        run_stopped_by=rules,
        run_feasible=np.ones(call.runs, np.bool_),
        run_nit=nit,
        run_nfev=nfev,
        run_evals_to_target=np.where(reached, nfev, math.nan),
        objective=problem.name,
        maximize=problem.maximize,
        algorithm=call.algorithm.describe(),
        seed=call.seed,
        first_run=call.first_run,
        dtype=cost.name,
        backend=call.backend.name,
        device=call.backend.device,
        **ran,
        target=stopping.target,
        seconds=time.perf_counter() - started,
        compile_seconds=0.0,
    )
    fault = problem.fault_of(result.fun)
    result.success = not fault and result.stopped_by not in ("interrupt", "callback")
    result.message = f"{fault} {stopping.ending_of(result)}".lstrip()
    return result


def _warn_of_disagreement(name: str, followed: NDArray[Any], costs: NDArray[Any]) -> None:
    if costs.dtype.kind == "i" and (wrong := np.flatnonzero(followed != costs)).size:
        warnings.warn(
            f"{name}: the moves added up to {followed[wrong[0]]}, but the solution costs "
            f"{costs[wrong[0]]}. The problem's check() looks for a move whose change is wrong",
            RuntimeWarning,
            stacklevel=2,
        )
