"""A result in a few lines, for a terminal or a notebook."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

Fields = Mapping[str, Any]


def statistics_of(result: Fields) -> dict[str, float]:
    values, feasible = result["run_fun"].astype(np.float64), result["run_feasible"]
    counted = np.sort(values[feasible & np.isfinite(values)])[:: -1 if result["maximize"] else 1]
    some = len(counted) > 0
    return {
        "runs": len(values),
        "feasible": int(feasible.sum()),
        "counted": len(counted),
        "best": float(counted[0]) if some else math.nan,
        "median": float(np.median(counted)) if some else math.nan,
        "worst": float(counted[-1]) if some else math.nan,
        "mean": float(counted.mean()) if some else math.nan,
        "deviation": float(counted.std(ddof=1)) if len(counted) > 1 else math.nan,
    }


def brief(result: Fields) -> str:
    rows = [*_what_ran(result), *_what_was_found(result)]
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:{width}}  {text}" for name, text in rows)


def _what_ran(result: Fields) -> list[tuple[str, str]]:
    problem = [result["objective"], f"{len(result['x'])} variables", result["dtype"]]
    problem += ["maximized"] * result["maximize"]
    problem += [] if result.get("shift") is None else [f"shift {result['shift']}"]
    problem += ["fast maths"] * result.get("fast_math", False)
    fewest, most = result["run_nfev"].min(), result["run_nfev"].max()
    evaluations = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    form = "" if result["form"] == result["engine"] else f" ({result['form']})"
    compiling = f"{result['compile_seconds']:.3g} s to compile or load"
    runs = f"{len(result['run_fun'])} from seed {result['seed']}"
    return [
        ("problem", ", ".join(problem)),
        *((name, _in_words(result[name])) for name in ("algorithm", "swarms") if result.get(name)),
        ("runs", f"{runs}, {evaluations} evaluations each"),
        ("back end", f"{result['backend']} on {result['device']}, {result['engine']} engine{form}"),
        ("time", f"{result['seconds']:.3g} s, after {compiling}"),
    ]


def _in_words(settings: Fields) -> str:
    chosen = (f"{k} {value}" for k, value in settings.items() if k != "name" and value is not None)
    return ", ".join([settings["name"], *chosen])


def _what_was_found(result: Fields) -> list[tuple[str, str]]:
    # Reliabilities differ only in their last digits.
    digits = 8 if result["dtype"] == "float32" else 12
    fun = result["fun"]
    rows = [("fun", str(fun) if isinstance(fun, int) else f"{fun:.{digits}g}")]
    if "bound" in result:
        gap = 100 * max(0, 1 - fun / result["bound"]) if result["bound"] else 0
        rows.append(("LP bound", f"{result['bound']:.10g}, so within {gap:.3g}% of the optimum"))
    if "constr" in result:
        rows.append(("violation", f"{result['violation']:.6g}"))
    if len(result["run_fun"]) > 1:
        rows += _spread(statistics_of(result), digits)
        reached = result["run_evals_to_target"][np.isfinite(result["run_evals_to_target"])]
        if len(reached):
            median = f"{np.median(reached):,.0f} evaluations"
            rows.append(("target", f"{len(reached)} runs reached it, after a median of {median}"))
    shown = 40 if result["x"].dtype.kind == "i" else 10
    x = np.array2string(result["x"], precision=6, threshold=shown, edgeitems=3, max_line_width=200)
    return [*rows, ("x", x), ("status", result["message"])]


def _spread(found: dict[str, float], digits: int) -> list[tuple[str, str]]:
    rows = []
    if found["counted"] > 1:
        rows += [
            ("mean", f"{found['mean']:.{digits}g} (sample deviation {found['deviation']:.4g})"),
            ("median", f"{found['median']:.{digits}g}"),
            ("worst", f"{found['worst']:.{digits}g}"),
        ]
    left_out = {
        "infeasible runs": found["runs"] - found["feasible"],
        "runs with no finite value": found["feasible"] - found["counted"],
    }
    return rows + [("left out", f"{count} {kind}") for kind, count in left_out.items() if count]
