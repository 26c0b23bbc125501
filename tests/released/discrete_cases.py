"""Calls of `solve` whose results and checkpoints are pinned in tests/files/released/discrete.

To make those files again, run this with the released commit first on the path:

    git worktree add ../released b3a38f9
    PYTHONPATH=../released python tests/released/discrete_cases.py
"""

import hashlib
import json
import pickle
import shutil
import tempfile
from pathlib import Path

import numpy as np

import sso

FOLDER = Path(__file__).resolve().parents[1] / "files" / "released" / "discrete"
KERNELS = Path(sso.__file__).resolve().parents[1] / "kernels"
OUR_HEADERS = (KERNELS / "search/basics.cuh", KERNELS / "common/math.cuh")
BATCH = {"runs": 2, "first_run": 1, "seed": 20}
SAVED_AT, GENERATIONS = 2, 4

_ARRAYS = ("run_x", "run_fun", "history", "run_nit", "run_nfev", "run_scans")


def _scattered(rows, columns, modulus):
    """Whole numbers that do not depend on NumPy's generators."""
    places = np.arange(1, rows * columns + 1).reshape(rows, columns)
    return places**3 % 10007 % modulus


def cut(source=FOLDER / "cut.cu"):
    weights = np.triu(_scattered(24, 24, 10), 1)
    return sso.CustomProblem(source, 24, [weights + weights.T])


def cut_including(folder, *headers):
    """The same problem, from a copy of its file that first includes these."""
    shutil.copy(FOLDER / "pull.cuh", folder)
    path, includes = Path(folder, "cut.cu"), "".join(f'#include "{each}"\n' for each in headers)
    path.write_text(includes + (FOLDER / "cut.cu").read_text())
    return cut(path)


def _knapsack():
    weights = _scattered(4, 60, 97)
    profits = weights.sum(axis=0) // 4 + _scattered(1, 60, 41)[0]
    return sso.Knapsack(profits, weights, weights.sum(axis=1) // 3)


PROBLEMS = {
    "qap": lambda: sso.QAP(_scattered(14, 14, 90), _scattered(14, 14, 53)),
    "atsp": lambda: sso.TSP(distances=_scattered(25, 25, 101)),
    "tsp": lambda: sso.TSP(_scattered(201, 2, 9973), metric="EUC_2D"),
    "knapsack": _knapsack,
    "perceptron": lambda: sso.load("ppp:41x39"),
    "golomb": lambda: sso.Golomb(8),
    "weierstrass": lambda: sso.Weierstrass([0.25, -0.125, 0.3]),
    "custom": cut,
}

_LOCAL_SEARCHES = {
    "hill-climb": sso.HillClimb(3, steps=4),
    "tabu": sso.Tabu(3, steps=4),
    "ils": sso.ILS(3, steps=3),
    "memetic": sso.Memetic(20, doubling=2, steps=2),
}

# By problem, and then by a name for the algorithm.
ALGORITHMS = {name: dict(_LOCAL_SEARCHES) for name in PROBLEMS if name != "knapsack"}
ALGORITHMS["qap"]["default"] = None
ALGORITHMS["atsp"] |= {
    "aco": sso.ACO(20, doubling=2, squad=4),
    "aco-prefix-sum": sso.ACO(3, roulette="prefix-sum", deposit="gather", restart=1),
}
ALGORITHMS["tsp"] |= {
    "memetic": sso.Memetic(3, steps=2),
    "aco": sso.ACO(2),
    "aco-2-opt": sso.ACO(1, local_search="2-opt", beta=8),
}
ALGORITHMS["knapsack"] = {
    "aco": sso.ACO(4, steps=5, squad=2),
    "aco-exchanges": sso.ACO(3, configuration="C8", candidates=8),
}

CHECKPOINTS = [
    *(("qap", "tabu"), ("atsp", "aco"), ("knapsack", "aco"), ("perceptron", "hill-climb")),
    *(("golomb", "ils"), ("weierstrass", "memetic"), ("custom", "memetic")),
]


def solve(problem, algorithm, generations=GENERATIONS, **keywords):
    return sso.solve(problem, algorithm, generations=generations, **BATCH, **keywords)


def outcome_of(result):
    """The digest covers every bit. The other fields say what went wrong."""
    arrays = [np.ascontiguousarray(result[name]) for name in _ARRAYS if name in result]
    bits = b"".join(f"{each.dtype}{each.shape}".encode() + each.tobytes() for each in arrays)
    fields = result.to_json()
    shown = {name: fields[name] for name in ("run_fun", "run_nfev", "run_stopped_by", "algorithm")}
    return {**shown, "bits": hashlib.sha256(bits).hexdigest()[:32]}


def _save(problem, algorithm, name):
    (FOLDER / name).unlink(missing_ok=True)
    solve(problem, algorithm, SAVED_AT, backend="cpu", checkpoint=FOLDER / name)


def main():
    lines, used = [], {name: make() for name, make in PROBLEMS.items()}
    for name, algorithms in ALGORITHMS.items():
        for label, algorithm in algorithms.items():
            outcome = outcome_of(solve(used[name], algorithm, backend="cpu"))
            lines.append(f'"{name} {label}": {json.dumps(outcome)}')
    (FOLDER / "outcomes.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    del used["custom"]  # it holds the path of its file
    (FOLDER / "problems.pickle").write_bytes(pickle.dumps(used, protocol=4))
    for name, label in CHECKPOINTS:
        _save(PROBLEMS[name](), ALGORITHMS[name][label], f"{name}-{label}.npz")
    with tempfile.TemporaryDirectory() as folder:
        _save(cut_including(folder, *OUR_HEADERS), ALGORITHMS["custom"]["tabu"], "headers-tabu.npz")


if __name__ == "__main__":
    main()
