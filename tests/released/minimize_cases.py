"""Calls of `minimize`, `evaluate` and `Optimizer`, and what release b3a38f9 gave for them.

To record the results and the checkpoints again, run this from the repository's root:

    git worktree add ../released b3a38f9
    PYTHONPATH=../released python tests/released/minimize_cases.py

The Python functions only add, subtract and multiply, in a fixed order. So they give the same bits
with any NumPy and on any processor.
"""

import functools
import hashlib
import json
from pathlib import Path

import numpy as np
from scipy.optimize import NonlinearConstraint

import sso

FOLDER = Path(__file__).resolve().parents[1] / "files" / "released" / "minimize"
GENERATIONS, SAVED_AT = 30, 11

_PLAIN_FIELDS = ("run_nit", "run_nfev", "run_stopped_by", "nit", "nfev", "success", "message")
_REAL_FIELDS = (
    *("x", "fun", "violation", "run_x", "run_fun", "run_violation", "run_evals_to_target"),
    *("history", "history_generations"),
)


def valley(x):
    """For a point, or for rows of points."""
    a, b, c, d, e = np.transpose(x)
    return (b - a * a) * (b - a * a) + (c - d) * (c - d) + (e - 1) * (e - 1) + a * c


def ring_and_plane(x):
    a, b, c, *_ = np.transpose(x)
    return np.transpose([a * a + b * b, a + c])


_LIMITS = NonlinearConstraint(ring_and_plane, [1, -np.inf], [6, 0.5])
_BOX = [(-2, 3), (-3, 3), (-4, 2), (-1, 5), (-2.5, 2.5)]
_CENTRE = np.arange(7) / 4 - 1
_READINGS = np.column_stack([np.arange(1500) / 256, np.arange(1500) % 7 / 8 - 0.25])
_ALL_NAMES = {
    "objective": FOLDER / "all_names_objective.cu",
    "dim": 6,
    "args": (np.arange(6).reshape(2, 3) / 8, 0.125),
}

ALGORITHMS = {
    "sso": sso.SSO(pop=12),
    "sequential": sso.SequentialSSO(pop=12),
    "multiscale": sso.MultiscaleSSO(pop=12),
    "pso": sso.PSO(pop=12),
    "de": sso.DE(pop=12),
    "ga": sso.GA(pop=12),
    "own_rule": sso.Rule(FOLDER / "all_names_rule.cu", pop=12, step=1.5),
}
# Each algorithm runs with each of these.
_SETTINGS = {
    "plain": {"objective": "rastrigin", "dim": 7},
    "constrained": {"objective": FOLDER / "constrained.cu", "equality_tol": 0.25},
    "python_constraints": {"objective": "rosenbrock", "bounds": _BOX, "constraints": _LIMITS},
    "integers": {"objective": "griewank", "dim": 5, "integrality": [1, 0, 0, 1, 1]},
    "islands": {"objective": "ackley", "dim": 7, "swarms": sso.Islands(count=3, interval=4)},
    "python": {"objective": valley, "bounds": _BOX},
}
_TORUS = sso.Islands(6, 3, "torus", emigrants=2, selection="random", replacement="random")
_COMPLETE = sso.Islands(4, 5, "complete", emigrants=3)
_APART = {"runs": 6, "target": 22.0, "patience": 5}

# The algorithm, the settings to start from, and what differs from them.
_VARIANTS = {
    "own_fresh_word": (sso.SSO(12, cw=0.2, cp=0.5, cg=0.999), "plain", {}),
    "pso_ring": (sso.PSO(12, topology="ring", inertia=0.6), "plain", {}),
    "de_rand": (sso.DE(12, strategy="rand/1", mutation=0.6), "plain", {}),
    "de_current_to_best": (sso.DE(12, strategy="current-to-best/1"), "constrained", {}),
    "ga_roulette": (sso.GA(12, "roulette", "one-point", "one", elites=2), "plain", {}),
    "ga_rank": (sso.GA(12, "rank", mutation="permutation", elites=0), "constrained", {}),
    "independent": ("sso", "plain", {"swarms": sso.IndependentSwarms(3)}),
    "shared_best": ("pso", "constrained", {"swarms": sso.SharedBest(3, 4)}),
    "sliced": ("multiscale", "plain", {"swarms": sso.SlicedSwarms(3, 4)}),
    "sliced_python": ("pso", "python", {"swarms": sso.SlicedSwarms(2, 5)}),
    "torus": ("ga", "islands", {"swarms": _TORUS}),
    "complete": ("de", "constrained", {"swarms": _COMPLETE}),
    "float64": ("multiscale", "plain", {"dtype": "float64"}),
    "wide": ("sso", "plain", {"objective": "powell", "dim": 300}),
    "large_swarm": (sso.MultiscaleSSO(pop=700), "plain", {"dim": 20}),
    "long_history": ("sso", "plain", {"generations": 3000}),
    "no_generations": ("sso", "plain", {"generations": 0}),
    "later_runs": ("sso", "plain", {"first_run": 5, "seed": 2**64 - 3}),
    "maximize": ("pso", "plain", {"maximize": True, "target": 240.0}),
    "maximize_python": ("de", "python", {"maximize": True, "vectorized": True, "patience": 4}),
    "shift": ("multiscale", "integers", {"shift": 3}),
    "x0": ("multiscale", "plain", {"x0": [_CENTRE, _CENTRE / 8]}),
    "target": ("multiscale", "plain", {"target": 30.0}),
    "target_at_once": ("multiscale", "plain", {"target": 1e6}),
    "patience": ("sso", "plain", {"patience": 3}),
    "max_evals": ("sso", "plain", {"generations": None, "max_evals": 250}),
    "stopped_apart": ("multiscale", "plain", _APART),
    "stopped_apart_islands": ("de", "islands", _APART | {"target": 12.0}),
    "stopped_apart_python": ("pso", "python_constraints", _APART | {"target": 60.0}),
    "max_evals_islands": ("de", "islands", {"generations": None, "max_evals": 700}),
    "target_constrained": ("de", "constrained", {"target": -0.5, "runs": 6}),
    "infeasible": ("sso", "constrained", {"equality_tol": 0.0, "generations": 2}),
    "all_from_python": ("ga", "python", {"constraints": _LIMITS, "integrality": [0, 1, 0, 1, 0]}),
    "both_constraints": ("sso", "constrained", {"constraints": _LIMITS}),
    "rrap": ("multiscale", "plain", {"objective": "rrap-bridge", "dim": None}),
    "terms": ("de", "plain", {"objective": FOLDER / "terms.cu", "args": (_CENTRE,)}),
    "samples": (
        "pso",
        "plain",
        {"objective": FOLDER / "samples.cu", "args": (_READINGS,), "dim": 3},
    ),
    "all_names": ("own_rule", "plain", _ALL_NAMES),
    "all_names_no_peers": (
        sso.Rule(FOLDER / "all_names_rule.cu", pop=12, NEIGHBOURS=0),
        "plain",
        _ALL_NAMES | {"dtype": "float64"},
    ),
    "all_names_tables": (sso.Rule(FOLDER / "all_names_rule.cu", 12, TABLES=1), "plain", _ALL_NAMES),
    "common_words_rule": (sso.Rule(FOLDER / "common_words_rule.cu", 12), "plain", {}),
    "common_words_islands": (sso.Rule(FOLDER / "common_words_rule.cu", 12), "islands", {}),
    "common_words_python": (sso.Rule(FOLDER / "common_words_rule.cu", 12), "python", {}),
    "common_words_objective": (
        "multiscale",
        "plain",
        {"objective": FOLDER / "common_words_objective.cu"},
    ),
}


def _call(algorithm, settings, changes):
    usual = {"generations": GENERATIONS, "runs": 3, "seed": 20}
    return (
        usual | {"algorithm": ALGORITHMS.get(algorithm, algorithm)} | _SETTINGS[settings] | changes
    )


RUNS = {
    f"{algorithm}-{settings}": _call(algorithm, settings, {})
    for algorithm in ALGORITHMS
    for settings in _SETTINGS
    if not (algorithm == "sequential" and settings.startswith("python"))  # it needs CUDA C
} | {name: _call(*variant) for name, variant in _VARIANTS.items()}

# Those of RUNS that were also saved at generation SAVED_AT.
SAVED_RUNS = (
    *("multiscale-plain", "pso_ring", "ga-islands", "sliced", "de-python_constraints"),
    *("sequential-integers", "all_from_python", "stopped_apart", "stopped_apart_islands"),
    *("stopped_apart_python", "all_names", "shared_best"),
)

OPTIMIZERS = {
    "optimizer": {"algorithm": ALGORITHMS["multiscale"]},
    "optimizer_islands": {
        "algorithm": ALGORITHMS["pso"],
        "swarms": sso.Islands(count=3, interval=4),
        "constraints": _LIMITS,
        "integrality": [0, 0, 0, 1, 0],
        "maximize": True,
    },
    "optimizer_own_rule": {"algorithm": ALGORITHMS["own_rule"], "dtype": "float32"},
}

EVALUATIONS = {
    **{f"evaluate-{name}": {"objective": name, "dim": 12} for name in ("ackley", "schwefel-1.2")},
    "evaluate-shifted": {"objective": "rosenbrock", "dim": 150, "shift": 2, "dtype": "float64"},
    "evaluate-constrained": {"objective": FOLDER / "constrained.cu", "dim": 5},
    "evaluate-terms": {"objective": FOLDER / "terms.cu", "dim": 7, "args": (_CENTRE,)},
    "evaluate-samples": {"objective": FOLDER / "samples.cu", "dim": 3, "args": (_READINGS,)},
    "evaluate-all_names": _ALL_NAMES,
    "evaluate-common_words": {"objective": FOLDER / "common_words_objective.cu", "dim": 7},
}


def digest(values):
    """Of the dtype, the shape and the bits. All NaNs count as one, since their bits vary."""
    values = np.asarray(values)
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), np.nan, values).astype(values.dtype)
    described = f"{values.dtype.name}{values.shape}".encode()
    return hashlib.sha256(described + values.tobytes()).hexdigest()[:10]


def bits_of(result):
    bits = {field: np.asarray(result[field]).tolist() for field in _PLAIN_FIELDS}
    bits |= {field: digest(result[field]) for field in _REAL_FIELDS}
    if "constr" in result:
        bits["constr"] = [digest(violations) for violations in result.constr]
    return bits


def is_compiled_whole(name):
    """Whether the run needs no Python between two generations, and may use any engine."""
    call = RUNS[name]
    in_python = callable(call["objective"]) or "constraints" in call
    return not in_python and not name.startswith("sequential")


def run(name, **options):
    return sso.minimize(**RUNS[name] | options)


def new_optimizer(name, **options):
    return sso.Optimizer(_BOX, runs=2, seed=20, **OPTIMIZERS[name], **options)


def ask_and_tell(optimizer, last_generation=GENERATIONS):
    while optimizer.generation <= last_generation:
        points = optimizer.ask()
        optimizer.tell(valley(points), violations=np.maximum(points[:, 3] - 4, 0))
    return optimizer.result()


def evaluate(name, **options):
    keywords = EVALUATIONS[name] | options
    points = np.arange(9 * keywords.pop("dim")).reshape(9, -1) * 37 % 101 / 32 - 0.5
    return digest(sso.evaluate(x=points, **keywords))


@functools.cache
def released():
    return json.loads((FOLDER / "results.json").read_text())


def _record():
    results = {name: bits_of(run(name, backend="cpu")) for name in RUNS}
    results |= {name: bits_of(ask_and_tell(new_optimizer(name))) for name in OPTIMIZERS}
    results |= {name: evaluate(name, backend="cpu") for name in EVALUATIONS}
    lines = [f"{json.dumps(name)}: {json.dumps(bits)}" for name, bits in results.items()]
    (FOLDER / "results.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

    for old in FOLDER.glob("*.npz"):
        old.unlink()
    for name in SAVED_RUNS:
        run(name, backend="cpu", generations=SAVED_AT, checkpoint=FOLDER / f"{name}.npz")
    for name in OPTIMIZERS:
        ask_and_tell(new_optimizer(name, checkpoint=FOLDER / f"{name}.npz"), SAVED_AT)


if __name__ == "__main__":
    _record()
