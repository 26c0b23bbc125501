"""Lets `backend="auto"` pass over a GPU, if a cached calibration says that the CPU is quicker."""

import os
import re
import weakref
from functools import lru_cache

from sso.continuous.algorithms import Algorithm
from sso.continuous.bounds import MOST_PAIRS_KEPT
from sso.continuous.calibration.keys import COSTS, Machine, Subject, holds_for_any_dim
from sso.continuous.calibration.model import Model
from sso.continuous.calibration.store import Store, calibrations_folder, has_any_for
from sso.continuous.engines.choose import choose_plan
from sso.continuous.engines.plan import Wishes
from sso.continuous.job import shape_of
from sso.continuous.layout import MOST_PARTICLES
from sso.continuous.mapping import CORES, GPU, all_on, fused_on
from sso.continuous.objectives import load_objective
from sso.continuous.problem import MOST_VARIABLES, Problem
from sso.errors import BackendError
from sso.runtime.backend import Backend
from sso.runtime.cache import FOLDER_VARIABLE
from sso.runtime.choose import choose_backend
from sso.runtime.sources import read_source


def cpu_is_quicker(
    problem: Problem,
    algorithm: Algorithm,
    generations: int,
    runs: int,
    card: Backend,
    threads: int | None,
) -> bool:
    """It never measures. Without a calibration it costs a `stat`."""
    try:
        changed_at = os.stat(_folder(os.environ.get(FOLDER_VARIABLE))).st_mtime_ns
    except OSError:
        return False
    if problem.hosted or problem.fast_math:  # the second's bits depend on the back end
        return False
    if problem.dim > MOST_VARIABLES or runs * algorithm.pop > MOST_PARTICLES:
        return False
    decide = _decide if len(problem.box.lower) <= MOST_PAIRS_KEPT else _decide.__wrapped__
    return decide(problem, algorithm, generations, runs, weakref.ref(card), threads, changed_at)


@lru_cache(maxsize=4)
def _folder(variable: str | None) -> str:
    return str(calibrations_folder())


@lru_cache(maxsize=256)
def _decide(
    problem: Problem,
    algorithm: Algorithm,
    generations: int,
    runs: int,
    card: weakref.ref[Backend],
    threads: int | None,
    changed_at: int,
) -> bool:
    subjects = [Subject.of(each, algorithm) for each in _stand_ins(problem)]
    if not any(map(has_any_for, subjects)):
        return False
    try:
        machine = Machine.of(choose_backend("cpu", threads), card())
    except BackendError:
        return False
    store = Store(machine)
    found = (store.find(each, "`sso advise` measures it again") for each in subjects)
    profile = next(filter(None, found), None)
    if profile is None or machine.gpu is None:
        return False
    model = Model(profile, shape_of(problem, algorithm, runs), generations)
    staged = choose_plan(model.shape, machine.gpu.hardware, Wishes()).engine == "staged"
    on_card = all_on(GPU, algorithm.operations) if staged else fused_on(GPU)
    on_host = fused_on(CORES)
    return model.fits(on_host) and model.time(on_host).seconds < model.time(on_card).seconds


def _stand_ins(problem: Problem) -> list[Problem]:
    """The problem, and then its class, if it is a light built-in."""
    objective = problem.objective
    if (
        not holds_for_any_dim(objective)
        or objective.kind != "term"
        or objective.work_per_variable > 1
    ):
        return [problem]
    has_angles = re.search(r"math::\w*(cos|sin)", read_source(objective.path).code)
    cost = load_objective(COSTS["trigonometric" if has_angles else "linear"])
    return [problem, problem._replace(objective=cost)]
