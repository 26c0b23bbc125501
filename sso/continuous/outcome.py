"""Turns what a swarm found into a result."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.continuous.job import Job
from sso.continuous.multiswarm import is_asynchronous
from sso.continuous.standing import best_run, split_scores, standing_of
from sso.continuous.swarm import Findings
from sso.result import Result, read_history
from sso.runtime.backend import Backend
from sso.stopping import Stopping

_MOST_VIOLATIONS_NAMED = 10
_FIRST_FIELDS = (
    *("x", "fun", "violation", "nit", "nfev", "success", "message", "stopped_by", "interrupted"),
    *("history", "history_generations", "run_x", "run_fun", "run_stopped_by"),
)


def description(job: Job, name: str, seed: int, backend: Backend) -> dict[str, object]:
    problem, algorithm, swarms = job.problem, job.algorithm, job.shape.swarms
    return {
        "objective": name,
        "maximize": problem.maximize,
        "algorithm": algorithm.describe(job.parameters),
        "swarms": swarms and swarms.describe(),
        "fast_math": problem.fast_math,
        "reproducible": not is_asynchronous(swarms),
        "seed": seed,
        "first_run": job.first_run,
        "shift": problem.shift,
        "dtype": "float32" if problem.dtype.itemsize == 4 else "float64",
        "backend": backend.name,
        "device": backend.device,
        "engine": job.plan.engine,
        "form": job.plan.form,
        "mapping": job.wishes.mapping and str(job.wishes.mapping),
        "memory_bytes": job.layout.size,
    }


def blank_result(job: Job, done: int) -> Result:
    """What is known of the runs before a fetch, and a place for the rest."""
    runs = job.shape.runs
    nit = np.full(runs, done, np.int64)
    return Result(
        dict.fromkeys(_FIRST_FIELDS),
        run_violation=np.zeros(runs, job.shape.dtype),
        run_feasible=np.ones(runs, np.bool_),
        run_nit=nit,
        run_nfev=(nit + 1) * job.shape.pop,
        run_evals_to_target=np.full(runs, math.nan),
    )


def fill_runs(runs: Result, findings: Findings, job: Job, stopping: Stopping, rule: str) -> None:
    """After the fetch. `rule` ended the runs that did not end themselves."""
    shape, problem, done = job.shape, job.problem, runs["run_nit"].item(0)
    values = last = findings.gbest_score
    if shape.constrained:
        values, violations = split_scores(values, constrained=True)
        runs.update(run_violation=violations.copy(), run_feasible=violations == 0)
        last = np.where(violations == 0, values, np.inf)
    if stopping.for_each_run:
        nit, reached, stopped = standing_of(
            values, runs["run_violation"], findings.improved_at, done, stopping, problem
        )
        runs.update(run_nit=nit, run_nfev=(nit + 1) * shape.pop)
        runs["run_evals_to_target"][reached] = runs["run_nfev"][reached]
        rules = np.where(reached, "target", np.where(stopped, "patience", rule)).tolist()
        history, sampled = read_history(findings.history, last, int(nit.max()))
        history = np.where(sampled > nit[:, None], last[:, None], history)
    else:
        rules = [rule] * shape.runs
        history, sampled = read_history(findings.history, last, done)
    runs["run_x"] = problem.box.rounded(findings.gbest)
    runs["run_fun"] = -values if problem.maximize else values.copy()
    runs["run_stopped_by"] = rules
    runs["history"] = -history if problem.maximize else history
    runs["history_generations"] = sampled


def best_of(findings: Findings, job: Job) -> int:
    scores = findings.gbest_score
    return best_run(*scores.T) if job.shape.constrained else best_run(scores, None)


def fill_best(result: Result, best: int, constr: list[NDArray[Any]] | None, rule: str) -> None:
    """`constr` has the best point's violations of each constraint, if there are constraints."""
    result["x"] = result["run_x"][best].copy()
    result["fun"] = result["run_fun"].item(best)
    result["violation"] = result["run_violation"].item(best)
    result["nit"] = result["run_nit"].item(best)
    result["nfev"] = result["run_nfev"].item(best)
    result["interrupted"] = rule == "interrupt"
    result["stopped_by"] = rule if rule == "interrupt" else result["run_stopped_by"][best]
    if constr is not None:
        largest = float(np.max(np.concatenate([[0.0], *constr])))
        result.update(constr=constr, maxcv=largest, constr_violation=largest)


def judge(result: Result, stopping: Stopping) -> None:
    """Adds `success` and `message`."""
    rule, ending = result["stopped_by"], stopping.ending_of(result)
    if not result["reproducible"]:
        ending += " Migration was asynchronous, so this seed may give another result next time."
    fault = _fault(result)
    result["success"] = not fault and rule not in ("interrupt", "callback")
    result["message"] = f"{fault} {ending}" if fault else ending


def _fault(result: Result) -> str:
    fun = result["fun"]
    if result["violation"] != 0:
        return f"No feasible point was found; the least violating one breaks {_broken(result)}."
    if math.isfinite(fun):
        return ""
    where = "feasible point" if "constr" in result else "point"
    if math.isnan(fun):
        return f"The objective was NaN at every {where} evaluated."
    if (fun < 0) == result["maximize"]:
        return f"The objective was infinite or NaN at every {where} evaluated."
    extreme = "maximum" if result["maximize"] else "minimum"
    return f"The objective reached {fun}, so it has no finite {extreme}."


def _broken(result: Result) -> str:
    named = [
        f"constraint {k}{f'[{part}]' if len(parts) > 1 else ''} by {parts[part]:.6g}"
        for k, parts in enumerate(result["constr"])
        for part in np.flatnonzero(parts != 0)
    ]
    if len(named) > _MOST_VIOLATIONS_NAMED:
        named[_MOST_VIOLATIONS_NAMED:] = [f"{len(named) - _MOST_VIOLATIONS_NAMED} more in `constr`"]
    return ", ".join(named) or f"the constraints by {result['violation']:.6g}"
