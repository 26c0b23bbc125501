"""Every algorithm of ours, SciPy's DE and pycma, on the same shifted function and budget."""

import contextlib
import importlib.util
import math
import time
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import differential_evolution

import sso
from experiments.survey.command import Call
from sso.continuous.objective import load_objective
from sso.continuous.swarm import Swarm

SOLVED = 1e-8  # a smaller error counts as this, as in the CEC competitions

OURS: dict[str, sso.Algorithm] = {
    "sso-multiscale": sso.MultiscaleSSO(),
    "pso": sso.PSO(),
    "de": sso.DE(),
    "ga": sso.GA(),
    "pso, ring": sso.PSO(topology="ring"),
    "de, rand/1": sso.DE(strategy="rand/1", mutation=0.5, recombination=0.9),
    "sso": sso.SSO(),
    "sso-sequential": sso.SequentialSSO(),
}


class Trial(NamedTuple):
    function: str
    dim: int
    seed: int  # of the shift too
    max_evals: int | None = None
    max_time: float | None = None

    @property
    def problem(self) -> Call:
        return {"objective": self.function, "dim": self.dim, "shift": self.seed, "dtype": "float64"}

    @property
    def optimum(self) -> float:
        return sso.optimum(**self.problem)[1]

    def our_call(self, algorithm: sso.Algorithm, backend: str) -> Call:
        stopping = {"max_evals": self.max_evals, "max_time": self.max_time}
        hardware = {"backend": "cpu" if algorithm.sequential else backend}
        target = self.optimum + SOLVED
        return {**self.problem, "algorithm": algorithm, "target": target, **stopping, **hardware}


class DoneError(Exception):
    """The budget is spent, or the function is solved."""


class Budgeted:
    """Our compiled objective for a baseline's points, so that it pays nothing for NumPy."""

    def __init__(self, trial: Trial, stack: contextlib.ExitStack) -> None:
        self._trial, self._stack, self._optimum = trial, stack, trial.optimum
        self._swarms: dict[int, Swarm] = {}
        self._swarm_for(1)  # so that the clock starts after any compile
        self.error, self.evaluations, self.timed = math.inf, 0, trial.max_time is not None
        self._deadline = time.perf_counter() + (trial.max_time or math.inf)

    def __call__(self, points: Any) -> Any:
        swarm = self._swarm_for(len(points))
        swarm.write("x", points)
        swarm.launch("evaluate_particles", 0)
        values = swarm.read("score")[0]
        allowed = self._trial.max_evals or 2**62
        counted = values[: allowed - self.evaluations]
        self.evaluations += len(counted)
        self.error = min(self.error, float(counted.min()) - self._optimum)
        spent = self.evaluations == allowed or time.perf_counter() >= self._deadline
        if spent or self.error <= SOLVED:
            raise DoneError
        return values

    def _swarm_for(self, rows: int) -> Swarm:
        if rows not in self._swarms:
            host = sso.choose_backend("cpu", threads=1)
            swarm = sso.staged_swarm(**self._trial.problem, algorithm=sso.SSO(rows), backend=host)
            self._swarms[rows] = self._stack.enter_context(swarm)
        return self._swarms[rows]


def scipy_de(function: Budgeted, box: Any, rng: np.random.Generator) -> None:
    """Its defaults, but it ends only when all its values are equal, and then starts again.

    Against the clock it is vectorised, which is far quicker, and defers its updates.
    """
    settings: dict[str, Any] = {"maxiter": 10**9, "tol": 0, "polish": False, "seed": rng}
    while True:
        if function.timed:
            together = {"vectorized": True, "updating": "deferred"}
            differential_evolution(lambda x: function(x.T), box, **together, **settings)
        else:
            differential_evolution(lambda x: function(x[None])[0], box, **settings)


def pycma(function: Budgeted, box: Any, rng: np.random.Generator) -> None:
    """IPOP-CMA-ES: each restart doubles the population."""
    import cma

    lower, upper = box[0]
    options = {"seed": int(rng.integers(1, 2**31)), "verbose": -9, "bounds": [lower, upper]}
    cma.fmin2(
        None,
        lambda: rng.uniform(lower, upper, len(box)),
        0.25 * (upper - lower),
        options,
        restarts=20,
        parallel_objective=lambda points: function(np.array(points)).tolist(),
    )


BASELINES = {"SciPy DE": scipy_de, "pycma": pycma}


def installed_baselines() -> list[str]:
    return [name for name in BASELINES if name != "pycma" or importlib.util.find_spec("cma")]


def baseline_runs(name: str, trial: Trial, runs: int) -> list[tuple[float, int]]:
    """Each one's error and evaluations. A short run comes first, so that imports are not timed."""
    box = [load_objective(trial.function).bounds] * trial.dim
    found = []
    for run, each in enumerate([trial._replace(max_evals=100, max_time=60), *[trial] * runs]):
        with contextlib.ExitStack() as stack:
            function = Budgeted(each, stack)
            with contextlib.suppress(DoneError):
                BASELINES[name](function, box, np.random.default_rng([trial.seed, run]))
        found.append((function.error, function.evaluations))
    return found[1:]
