"""Turns a cell into the arguments of its call, checks them, and compiles its kernels ahead.

Apart from the settings objects, this is all that a study knows of `minimize` and `solve` inside.
"""

import contextlib
import dataclasses
import math
import os
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from sso.checkpoint import short_digest
from sso.checks import check_run_indices, flag, one_of, positive_number, whole_number
from sso.continuous.algorithms import Algorithm, Rule
from sso.continuous.devices import choose_devices
from sso.continuous.engines.choose import check_wishes, choose_plan
from sso.continuous.engines.plan import Wishes
from sso.continuous.job import Job, check_counts, check_size, make_job, shape_of
from sso.continuous.mapping import as_mapping
from sso.continuous.multiswarm import Islands, Swarms, as_swarms, particles_in_a_run
from sso.continuous.objectives import load_objective
from sso.continuous.task import Task, make_task
from sso.continuous.tuner import tuner_for
from sso.discrete.formats.files import load, load_solution
from sso.discrete.problems.base import Problem
from sso.discrete.problems.custom import CustomProblem
from sso.discrete.request import as_search, check_request, default_name
from sso.errors import CompileError, SettingError, SsoError
from sso.runtime.backend import Backend, Hardware
from sso.runtime.choose import BACKEND_NAMES
from sso.runtime.host import usable_threads
from sso.runtime.sources import SourceFile, is_source_text
from sso.stopping import Stopping, check_stopping
from sso.study.inputs import read_array
from sso.study.sweep.factors import OF_INSTANCES, as_text, keyword_defaults
from sso.study.sweep.study import Cell

_OF_A_TASK = (
    *("objective", "bounds", "dim", "dtype", "shift", "args", "x0", "integrality", "maximize"),
    *("constraints", "equality_tol", "vectorized", "workers", "arrays", "fast_math"),
)
_LIMITS = (
    *("generations", "target", "patience", "max_evals", "max_time", "callback", "callback_every"),
)
_ON_ANY_CPU = Hardware(warp=1, processors=1)

Source = str | SourceFile  # a path, or CUDA C that was given as text


class Call(NamedTuple):
    subject: str  # "objective" or "problem"
    keywords: dict[str, Any]
    data: dict[str, str]  # a digest of each input that is no CUDA C

    def get(self, name: str) -> Any:
        return self.keywords.get(name, keyword_defaults(self.subject).get(name))

    def replacing(self, **keywords: Any) -> "Call":
        return self._replace(keywords=self.keywords | keywords)

    def shortened(self, seconds: float, generations: float = math.inf) -> "Call":
        """The same runs, but ended after so long, and with no callback or checkpoint."""
        call = self.replacing(checkpoint=None, callback=None)
        stopping = check_call(call, None)  # its budget may be a default, which max_time would lift
        generations = min(stopping.generations, generations)
        return call.replacing(
            generations=generations, max_evals=stopping.max_evals, max_time=seconds
        )

    @property
    def repeats_until(self) -> float:
        """The generation from which the seed no longer decides its runs."""
        swarms = self.get("swarms")
        return swarms.interval if isinstance(swarms, Islands) and swarms.asynchronous else math.inf

    @property
    def runs_python(self) -> bool:
        return callable(self.get("objective")) or bool(self.get("constraints"))

    @property
    def compiled_in(self) -> dict[str, int]:
        """What the algorithm's settings make of its rule's code."""
        algorithm = self.get("algorithm")
        return {} if self.subject == "problem" else algorithm.constants() | algorithm.switches()

    @property
    def may_use_gpu(self) -> bool:
        backend = self.get("backend")
        if backend != "auto":
            return bool(getattr(backend, "name", backend) != "cpu")
        if self.subject == "problem" or "gpu" in str(self.get("mapping")):
            return True
        on_host = callable(self.get("objective")) and self.get("arrays") == "numpy"
        return not (on_host or self.get("algorithm").sequential)


class _Checked(NamedTuple):
    """The checked arguments of `minimize`."""

    task: Task
    algorithm: Algorithm
    swarms: Swarms | None
    wishes: Wishes
    stopping: Stopping


class CallMaker:
    """It keeps the last instance, which the next cell is likely to share."""

    def __init__(self) -> None:
        self._wanted: Hashable = None

    def call_of(self, cell: Cell) -> Call:
        subject, mains = cell.branch.subject, cell.branch.mains
        own = {
            kind: {
                key: cell.value(name) for name, key in main.fields.items() if name in cell.levels
            }
            for kind, main in mains.items()
        }
        known = keyword_defaults(subject)
        keywords = {name: level.value for name, level in cell.levels.items() if name in known}
        data = {
            f"{name} {as_text(level.label)}": level.digest
            for name, level in cell.levels.items()
            if level.digest
        }
        if subject == "problem":
            keywords["problem"], digest = self._instance(cell)
            data[f"problem {cell.labels['problem']}"] = digest
            keywords = {name: each for name, each in keywords.items() if name not in OF_INSTANCES}
            if own["algorithm"] and keywords["algorithm"] is None:
                keywords["algorithm"] = as_search(default_name(keywords["problem"]))
        if isinstance(file := keywords.get("x0"), Path):
            problem = keywords.get("problem")
            keywords["x0"] = load_solution(problem, file) if problem else read_array(str(file))
            data[f"x0 {cell.labels['x0']}"] = short_digest(keywords["x0"])
        for kind, settings in own.items():
            if settings:
                keywords[kind] = _changed(keywords[kind], settings)
        keywords.pop("progress", None)
        return Call(subject, keywords, data)

    def _instance(self, cell: Cell) -> tuple[Problem, str]:
        given = {name: cell.value(name) for name in OF_INSTANCES if name in cell.levels}
        # Two problems that were built in Python may have one name.
        wanted = id(cell.value("problem")), *map(cell.labels.get, OF_INSTANCES)
        if wanted != self._wanted:
            self._problem = _load(cell.value("problem"), given)
            self._digest, self._wanted = short_digest(*self._problem.definition()), wanted
        return self._problem, self._digest


def sources_of(call: Call) -> dict[str, Source]:
    """Its rule and objective, or its problem if that is a user's."""
    if call.subject == "problem":
        problem = call.get("problem")
        is_own = isinstance(problem, CustomProblem)
        return {f"problem {problem.name}": problem.source} if is_own else {}
    algorithm = call.get("algorithm")
    sources = {f"rule {algorithm.name}": algorithm.rule_file().source}
    if not callable(call.get("objective")):
        objective = load_objective(call.get("objective"))
        sources[f"objective {objective.name}"] = objective.source
    return sources


def check_call(call: Call, gpu: Hardware | None) -> Stopping:
    """`gpu` is the one that "auto" would take. Memory and compiles show only in a run."""
    positive_number("checkpoint_every", call.get("checkpoint_every"), zero_too=True)
    if call.get("checkpoint") is not None:
        flag("checkpoint, for which the study's folder has the files,", call.get("checkpoint"))
    if call.subject == "problem":
        return check_request(**call.replacing(checkpoint=None).keywords).stopping
    return _check_objective(call, gpu)


def _check_objective(call: Call, gpu: Hardware | None) -> Stopping:
    runs = whole_number("runs", call.get("runs"), 1)
    check_run_indices(runs, whole_number("first_run", call.get("first_run"), 0))
    if not isinstance(backend := call.get("backend"), Backend):
        one_of("backend", backend, BACKEND_NAMES)
    if call.get("threads") is not None:
        whole_number("threads", call.get("threads"), 1)
    task, algorithm, swarms, wishes, stopping = _check_minimize(call)
    shape = shape_of(task.problem, algorithm, runs, swarms)
    check_size(task.problem, shape)
    if shape.x0_rows > algorithm.pop:
        raise SettingError(f"x0 has {shape.x0_rows} points, but pop is {algorithm.pop}")
    if swarms:
        swarms.check_against(algorithm.pop, task.problem.dim)
    hardware = gpu if call.may_use_gpu else _ON_ANY_CPU
    if hardware and (wishes.form or wishes.engine != "auto" or algorithm.sequential):
        choose_plan(shape, _ON_ANY_CPU if wishes.mapping else hardware, wishes)
    return stopping


def compile_ahead(calls: Sequence[Call]) -> list[str | None]:
    """Builds their kernels side by side. For each, gives the compiler's error if there is one."""
    builds: dict[Any, tuple[Job, Backend]] = {}
    keys: list[Any] = []
    for call in calls:
        keys.append(None)
        with contextlib.suppress(SsoError):  # the cell's own run will say so
            if call.subject == "objective":
                job, backend = _job_of(call)
                keys[-1] = job.recipe, backend
                builds.setdefault(keys[-1], (job, backend))
    pool = ThreadPoolExecutor(usable_threads())
    try:
        errors = dict(zip(builds, pool.map(lambda b: _build(*b), builds.values()), strict=True))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return [errors.get(key) for key in keys]


def _job_of(call: Call) -> tuple[Job, Backend]:
    task, algorithm, swarms, wishes, stopping = _check_minimize(call)
    counts = stopping.generations, call.get("runs"), call.get("first_run")
    asked = call.get("backend"), call.get("threads")
    backend = choose_devices(task, algorithm, swarms, wishes, counts, *asked).main
    return make_job(task.problem, algorithm, backend.hardware, wishes, *counts, swarms), backend


def _build(job: Job, backend: Backend) -> str | None:
    try:
        with backend.active():
            backend.load(tuner_for(job, backend).fit(job, backend).recipe)
    except SsoError as error:
        return str(error) if isinstance(error, CompileError) else None
    return None


def _check_minimize(call: Call) -> _Checked:
    get = call.get
    task = make_task(*map(get, _OF_A_TASK))
    algorithm, swarms = get("algorithm"), as_swarms(get("swarms"), get("model"))
    stopping = check_stopping(particles_in_a_run(algorithm.pop, swarms), *map(get, _LIMITS))
    check_counts(stopping.generations, get("runs"), get("first_run"))
    mapping = None if get("mapping") is None else as_mapping(get("mapping"), algorithm.operations)
    wishes = check_wishes(
        get("engine"), get("form"), get("lanes"), get("block_size"), get("model"), mapping
    )
    return _Checked(task, algorithm, swarms, wishes, stopping)


def _changed(chosen: Any, settings: dict[str, Any]) -> Any:
    if isinstance(chosen, Rule):
        return Rule(chosen.source, **settings)
    return dataclasses.replace(chosen, **settings)


def _load(source: Any, given: dict[str, Any]) -> Problem:
    is_own = is_source_text(source) or (isinstance(source, os.PathLike) and "n" in given)
    if is_own and (is_source_text(source) or Path(source).suffix == ".cu"):
        if given.pop("index", 0) or "n" not in given:
            raise SettingError("a problem in CUDA C takes n, and no index")
        return CustomProblem(source, **given)
    if unused := given.keys() - {"index"}:
        raise SettingError(f"{min(unused)} is only for a problem in a .cu file")
    return source if isinstance(source, Problem) else load(source, **given)
