"""Questions for `advise`, and the calibrations that release b3a38f9 made for them.

To record the calibrations again, and the package's own table about format 1, run this from the
repository's root:

    git worktree add ../released b3a38f9
    PYTHONPATH=../released python tests/released/calibration_cases.py
"""

import dataclasses
import itertools
import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

import sso

_ROOT = Path(__file__).resolve().parents[2]
FOLDER = _ROOT / "tests" / "files" / "released" / "calibrations"
OPENMP = {"OMP_WAIT_POLICY": "passive", "OMP_PROC_BIND": None, "OMP_PLACES": None}

_USERS_FILES = FOLDER.with_name("minimize")
_OWN_RULE = sso.Rule(_USERS_FILES / "all_names_rule.cu", NEIGHBOURS=0)
_SAMPLES = {"objective": _USERS_FILES / "samples.cu", "args": (np.ones((40, 2)),)}

# The first was measured beside an emulated GPU, and the others on a CPU alone.
QUESTIONS = {
    "gpu": {"cost": "linear", "dim": 6, "algorithm": "sso"},
    "built_in": {"objective": "rastrigin", "dim": 6, "algorithm": "sso"},
    "own_objective": {**_SAMPLES, "algorithm": sso.GA(selection="roulette", tournament_size=3)},
    "own_rule": {"objective": "rrap-bridge", "algorithm": _OWN_RULE},
    "python": {"objective": np.sum, "bounds": (0, 1), "dim": 4, "algorithm": "sso-multiscale"},
    "switches": {"cost": "quadratic", "dim": 6, "algorithm": sso.PSO(topology="ring")},
    "constant": {"objective": "ackley", "dim": 6, "algorithm": sso.SSO(cg=1), "dtype": "float64"},
    "whole_point": {"objective": _USERS_FILES / "constrained.cu", "algorithm": "de"},
}
ON_THE_CPU = list(QUESTIONS)[1:]


def some_cpu():
    """A back end that describes itself in the same way on every machine."""
    return _described_as("Some CPU (1 thread)", sso.CpuBackend(1, openmp=False))


def same_machine(calibrations, monkeypatch):
    """The back end that measured them, with their files in this cache."""
    for variable, value in OPENMP.items():
        monkeypatch.setenv(variable, value) if value else monkeypatch.delenv(variable, False)
    shutil.copytree(FOLDER / "cache", calibrations)
    return some_cpu()


def _described_as(device, backend):
    macros = f'__VERSION__ "cc"\n{backend.compiler.macros}'
    backend.device, backend.compiler = device, dataclasses.replace(backend.compiler, macros=macros)
    return backend


def advise(name, **options):
    return sso.advise(**QUESTIONS[name], pop=20, generations=50, **options)


def predictions(advice):
    """The seconds that follow from the stored timings alone. A Python function is timed anew."""
    first_operation, times = next(iter(advice.operations.items()))
    found = {f"{first_operation} at {place}": seconds for place, seconds in times.items()}
    if advice.objective != "sum":
        found |= {row.mapping: row.seconds for row in advice.mappings if "fused" not in row.places}
    return found


def _record_calibrations():
    from sso.study.advisor import calibrate
    from tests.support.fibers import FiberBackend

    calibrate.GRID = calibrate.Grid(dims=(5, 7), pops=(4, 32), copies=(256, 4096), passes=1)
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    cpu, gpu = some_cpu(), _described_as("Some GPU", FiberBackend())
    sso.runtime.choose._cpu = lambda threads: cpu
    with tempfile.TemporaryDirectory() as os.environ["SSO_CACHE_DIR"]:
        found = {name: advise(name, backend=cpu, export=FOLDER / "cpu.json") for name in ON_THE_CPU}
        shutil.copytree(Path(os.environ["SSO_CACHE_DIR"], "calibrations"), FOLDER / "cache")
        found["gpu"] = advise("gpu", backend=gpu, export=FOLDER / "gpu.json")
    found = {name: predictions(advice) for name, advice in found.items()}
    (FOLDER / "predictions.json").write_text(json.dumps(found, indent=1) + "\n")


def _record_format_1():
    """The runs are those of sso/continuous/mappings/known_answers.py, which b3a38f9 lacks."""
    from sso.checkpoint_file import short_digest
    from sso.continuous.calibration.keys import COSTS, kernels_key
    from sso.continuous.objectives import load_objective, python_objective

    from sso.runtime.render import bare_code
    from tests.support.fibers import quick_cpu

    stand_ins = _ROOT / "kernels" / "costs" / "known_answers"
    objectives = {name: load_objective(name) for name in sso.objective_names()}
    objectives |= {f"{name} cost": load_objective(path) for name, path in COSTS.items()}
    variants = [sso.SSO(10), sso.MultiscaleSSO(10)]
    variants += [sso.PSO(10, topology) for topology in ("global", "ring")]
    variants += [sso.DE(10, strategy) for strategy in sso.continuous.algorithms.de.STRATEGIES]
    ga = sso.continuous.algorithms.ga
    operators = itertools.product(ga.SELECTIONS, ga.CROSSOVERS, ga.MUTATIONS)
    variants += [sso.GA(10, *each) for each in operators]
    algorithms = {
        " ".join([each.name, *(word for word in vars(each).values() if type(word) is str)]): each
        for each in variants
    } | {"a rule": sso.Rule(stand_ins / "rule.cu", 10)}
    kinds = {
        "term": {"objective": stand_ins / "term.cu"},
        "sample": {"objective": stand_ins / "sample.cu", "args": (np.arange(50) / 64,)},
        "evaluate": {"objective": stand_ins / "evaluate.cu"},
        "python": {
            "objective": lambda x: x[:, 0] * x[:, 1] + x[:, 2] * x[:, 2],
            "vectorized": True,
        },
    }
    runs = {
        f"a rule on {name}": (algorithms["a rule"], {"objective": each.path, "dim": each.dim or 9})
        for name, each in objectives.items()
    } | {
        f"{name} on {kind}": (algorithm, keywords | {"bounds": (-3, 4), "dim": 9})
        for name, algorithm in algorithms.items()
        for kind, keywords in kinds.items()
    }
    answers, usual = {}, {"runs": 3, "generations": 12, "seed": 1, "backend": quick_cpu()}
    for name, dtype in itertools.product(runs, ("float32", "float64")):
        algorithm, keywords = runs[name]
        result = sso.minimize(**keywords, **usual, algorithm=algorithm, dtype=dtype)
        answers[f"{name} in {dtype}"] = short_digest(result.run_x, result.run_fun, result.history)

    objectives["a Python function"] = python_objective()
    code = {name: bare_code(each.source) for name, each in objectives.items()}
    code |= {each.name: bare_code(each.rule_file().source) for each in variants}
    table = {"kernels": kernels_key(), "code": code, "answers": answers}
    (FOLDER.parents[3] / "sso/continuous/mappings/calibration_format_1.json").write_text(
        json.dumps(table, indent=1) + "\n"
    )


if __name__ == "__main__":
    for variable, value in OPENMP.items():
        os.environ.pop(variable, None)
        os.environ.update({variable: value} if value else {})
    _record_format_1()
    _record_calibrations()
