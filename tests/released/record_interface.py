"""Records the public interface, and pickles of public objects, for test_interface.py.

To make the stored files again, run this in the root of a checkout of b3a38f9, where NEW is the
root of today's checkout:

    PYTHONPATH=. python NEW/tests/released/record_interface.py NEW/tests/files/released
"""

import argparse
import contextlib
import dataclasses
import importlib
import inspect
import json
import os
import pickle
import runpy
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import sso
from sso.cli.main import main

COMMANDS = ("run", "solve", "score", "advise", "sweep", "list", "render", "doctor")
STUDY_MODULES = ("tables", "report", "claims", "statistics", "plots")

# The members of public classes that users call, or override in an `Algorithm` of their own.
MEMBERS = {
    "Advice": "to_json",
    "Algorithm": "constants describe operations parameters switches with_pop",
    "Backend": "release_memory",
    "Knapsack": "bound feasible profit",
    "LocalSearch": "describe",
    "ACO": "describe",
    "Optimizer": "ask generation result tell",
    "Perceptron": "generate secret",
    "Problem": "check cost floor maximize n",
    "Result": "plot summary to_frame to_json uninterrupted",
    "Study": "__len__ cells columns load",
    "SweepResult": "to_json",
    "TSP": "distance plot symmetric",
}

# The attributes of instances that users read.
ATTRIBUTES = {
    "QAP": "a b",
    "TSP": "coordinates",
    "Knapsack": "profits weights capacities best_known bound",
    "Perceptron": "matrix histogram",
    "CustomProblem": "args",
}

RULE = """
struct Parameters { double reach = 0.5; };

struct Rule : RuleDefaults {
    real reach;

    DEVICE explicit Rule(const Parameters& parameters) : reach(real(parameters.reach)) {}

    DEVICE real move(const Particle& p, Variable& v) const {
        return v.gbest + reach * v.width * (2 * uniform(v.word[0]) - 1);
    }
};
"""
ONES = """
struct Problem : Basics {
    const Data<Cost> weight = array(0);

    DEVICE Cost cost() const {
        Cost sum = 0;
        for (int i = 0; i < n; ++i) sum += x[i] ? weight[i] : 0;
        return sum;
    }

    DEVICE Change change(Flip move, Change bar) const {
        return x[move.bit[0]] ? -weight[move.bit[0]] : weight[move.bit[0]];
    }
};
"""


def parameters_of(function):
    """Each as [name, kind, default]. A settings class gives the defaults that take effect."""
    is_settings = dataclasses.is_dataclass(function) and function.__name__ in sso.__all__
    needs_more = (sso.Algorithm, sso.LocalSearch, sso.Rule)
    in_effect = function() if is_settings and function not in needs_more else None
    return [
        [name, each.kind.name, _text_of(getattr(in_effect, name, each.default))]
        for name, each in inspect.signature(function).parameters.items()
    ]


def _text_of(default):
    if default is inspect.Parameter.empty:
        return None
    return getattr(default, "__name__", None) or repr(default)


def resolve(path):
    """The object at a path such as sso.study.tables:Table.markdown."""
    module, _, names = path.partition(":")
    found = importlib.import_module(module)
    for name in names.split("."):
        found = getattr(found, name)
    return found


def describe(path):
    found, facts = resolve(path), {}
    if inspect.isclass(found):
        public = (each for each in found.__mro__[1:-1] if _is_public_or_builtin(each))
        facts["bases"] = [each.__name__ for each in public]
    if callable(found):
        with contextlib.suppress(ValueError):  # those of dict and Exception are not known
            facts["parameters"] = parameters_of(found)
    return facts


def _is_public_or_builtin(kind):
    return kind.__module__ == "builtins" or kind.__name__ in sso.__all__


def _public_paths():
    yield from (f"sso:{name}" for name in sso.__all__)
    yield from (f"sso:{kind}.{name}" for kind, names in MEMBERS.items() for name in names.split())
    for module in (f"sso.study.{name}" for name in STUDY_MODULES):
        for name, value in vars(importlib.import_module(module)).items():
            is_its_own = getattr(value, "__module__", module) == module
            if name[0] == "_" or name == "TYPE_CHECKING" or inspect.ismodule(value):
                continue
            if is_its_own:
                yield f"{module}:{name}"
            if is_its_own and inspect.isclass(value):
                yield from (f"{module}:{name}.{each}" for each in vars(value) if each[0] != "_")


def arguments_of(command):
    """Each flag and positional argument of "sso run" or of "python -m experiments.speed"."""
    *program, name = command.split()
    with (
        mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help,
        mock.patch.object(sys, "argv", [name, "--help"]),
        contextlib.suppress(SystemExit),
    ):
        if program == ["python", "-m"]:
            # runpy warns about a module that is imported already.
            with _not_imported(name):
                runpy.run_module(name, run_name="__main__", alter_sys=True)
        else:
            main([name, "--help"] if program else ["--help"])
    actions = print_help.call_args.args[0]._actions
    positional = (each for each in actions if not each.option_strings)
    named = {f"argument {index}": each for index, each in enumerate(positional)}
    named |= {flag: each for each in actions for flag in each.option_strings}
    return {
        flag: {
            "default": json.loads(json.dumps(each.default, default=str)),
            "nargs": each.nargs,
            "required": each.required,
            "choices": each.choices and list(each.choices),
        }
        for flag, each in named.items()
    }


@contextlib.contextmanager
def _not_imported(name):
    module = None if hasattr(sys.modules.get(name), "__path__") else sys.modules.pop(name, None)
    try:
        yield
    finally:
        if module:
            sys.modules[name] = module


def _commands():
    yield from ("sso", *(f"sso {name}" for name in COMMANDS))
    for path in sorted(Path("experiments").rglob("*.py")):
        if path.stem == "__main__" or '__name__ == "__main__"' in path.read_text():
            yield "python -m " + ".".join(path.with_suffix("").parts).removesuffix(".__main__")


def staged_arrays(backend, algorithm, **keywords):
    """The shape and dtype of each array that `read` gives, for 2 runs in 5 variables."""
    names = ["x", "pbest", "pbest_score", "gbest", "gbest_score", "improved_at", "score"]
    names += ["history", "violations"]
    if isinstance(algorithm, sso.GA):
        names += ["parents", "ranking" if algorithm.selection == "rank" else "wheel"]
    if isinstance(algorithm, sso.PSO):
        names += ["extra", "lower", "upper", "width", "shift", "integer"]
    with sso.staged_swarm(
        "sphere", dim=5, runs=2, algorithm=algorithm, backend=backend, **keywords
    ) as swarm:
        arrays = {name: swarm.read(name) for name in names}
    return {name: [list(each.shape), each.dtype.name] for name, each in arrays.items()}


STAGED = {
    "sso": {"algorithm": sso.SSO(pop=6)},
    "ga-rank": {"algorithm": sso.GA(pop=6, selection="rank")},
    "ga-roulette": {"algorithm": sso.GA(pop=6, selection="roulette")},
    "pso": {
        "algorithm": sso.PSO(pop=6),
        "bounds": [(-k, k) for k in range(2, 7)],
        "integrality": [1, 0, 0, 0, 0],
        "shift": 1,
        "dtype": "float64",
    },
}


def settings():
    return {
        "SSO": sso.SSO(pop=6, cw=0.1, cp=0.3, cg=0.7),
        "SequentialSSO": sso.SequentialSSO(pop=6),
        "MultiscaleSSO": sso.MultiscaleSSO(pop=7),
        "PSO": sso.PSO(pop=6, topology="ring", inertia=0.6),
        "DE": sso.DE(pop=8, mutation=(0.4, 0.9), recombination=0.8),
        "GA": sso.GA(pop=8, selection="rank", elites=2),
        "Rule": sso.Rule(RULE, pop=6, reach=0.25),
        "IndependentSwarms": sso.IndependentSwarms(count=2),
        "Islands": sso.Islands(count=3, interval=2, emigrants=1),
        "SharedBest": sso.SharedBest(count=2, interval=2),
        "SlicedSwarms": sso.SlicedSwarms(count=2, interval=2),
        "HillClimb": sso.HillClimb(pop=2, steps=5),
        "Tabu": sso.Tabu(pop=2, steps=5, tenure=3),
        "ILS": sso.ILS(pop=2, steps=5, kick=2),
        "Memetic": sso.Memetic(pop=4, steps=5),
        "ACO": sso.ACO(pop=4, evaporation=0.3),
    }


def problems():
    table = np.arange(36).reshape(6, 6) * 7 % 11
    symmetric = np.triu(table, 1) + np.triu(table, 1).T
    return {
        "QAP": sso.QAP(symmetric, table, "six"),
        "TSP": sso.TSP(table.reshape(18, 2)[:9] * 10, metric="EUC_2D"),
        "TSP of distances": sso.TSP(distances=symmetric + 1 - np.eye(6, dtype=int)),
        "Knapsack": sso.Knapsack(table[0] + 1.5, table[1:3] + 1, [17, 19], best_known=20),
        "Perceptron": sso.Perceptron.generate(9, 11),
        "Golomb": sso.Golomb(5),
        "Weierstrass": sso.Weierstrass(3),
        "CustomProblem": sso.CustomProblem(ONES, 6, [table[0] - 5]),
    }


def errors():
    kinds = (getattr(sso, name) for name in sso.__all__ if name.endswith(("Error", "Warning")))
    return {
        kind.__name__: kind("why", "How") if issubclass(kind, sso.BackendError) else kind("why")
        for kind in kinds
    }


def study():
    # A study records its folder, and every machine has this one.
    return sso.Study(
        "/",
        objective="sphere",
        dim=range(2, 4),
        algorithm=[sso.SSO(pop=6), sso.SSO(pop=8)],
        generations=3,
        runs=2,
        seed=1,
        backend="cpu",
    )


def facts_of(problem):
    """What a user can read of a problem."""
    names = ["name", "n", "maximize", "floor", *ATTRIBUTES.get(type(problem).__name__, "").split()]
    return {name: getattr(problem, name) for name in names}


def _results(solved):
    call = {"generations": 4, "runs": 2, "seed": 1, "backend": "cpu"}
    swept = sso.sweep(study(), "out", report=False)
    swept.results = type(swept.results)(os.path.relpath(swept.results))  # the same on any machine
    return {
        "minimize": sso.minimize("sphere", dim=3, **call),
        "minimize with constraints": sso.minimize("rrap-series", swarms=sso.Islands(2), **call),
        "solve": sso.solve(solved["QAP"], **call),
        "solve with ants": sso.solve(solved["Knapsack"], **call),
        "advise": sso.advise(cost="linear", algorithm=sso.SSO(8), dim=4, backend="cpu"),
        "sweep": swept,
    }


def _pickles():
    """Each pickle lies apart in the file, so that one which fails to load is named."""
    solved = problems()
    results = _results(solved)
    # A problem that was solved holds what it cached, and its pickle does too.
    solutions = {
        name: sso.solve(problem, generations=2, seed=1, backend="cpu").x
        for name, problem in solved.items()
    }
    kinds = {
        "settings": settings(),
        "problems": problems(),
        "solved problems": solved,
        "errors": errors(),
        "results": results,
        "studies": {"Study": study()},
    }
    stored = {
        kind: {name: pickle.dumps(each, 4) for name, each in objects.items()}
        for kind, objects in kinds.items()
    }
    stored["fields of results"] = {name: json.dumps(r.to_json()) for name, r in results.items()}
    stored["costs"] = {
        name: (x.tolist(), float(solved[name].cost(x))) for name, x in solutions.items()
    }
    return stored


def record(folder):
    interface = {
        "names": {path: describe(path) for path in _public_paths()},
        "commands": {command: arguments_of(command) for command in _commands()},
        "staged": {name: staged_arrays("cpu", **call) for name, call in STAGED.items()},
    }
    sections = (
        f'"{title}": {{\n'
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(each)}" for key, each in entries.items())
        for title, entries in interface.items()
    )
    (folder / "interface.json").write_text("{\n" + "\n},\n".join(sections) + "\n}\n}\n")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        (folder / "pickles.pkl").write_bytes(pickle.dumps(_pickles(), 4))


if __name__ == "__main__":
    record(Path(sys.argv[1]).absolute())
