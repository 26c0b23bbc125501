"""Turns a cell into the arguments of its call, and checks them without running anything."""

import dataclasses
import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

from sso.checkpoint import short_digest
from sso.checks import check_run_indices, flag, one_of, positive_number, whole_number
from sso.continuous.algorithms import Algorithm, Rule
from sso.continuous.engines.choose import check_wishes, choose_plan
from sso.continuous.engines.plan import Wishes
from sso.continuous.job import check_counts, check_size, shape_of
from sso.continuous.mapping import as_mapping
from sso.continuous.multiswarm import Swarms, as_swarms, particles_in_a_run
from sso.continuous.task import Task, make_task
from sso.discrete import plan as search_plan
from sso.discrete.algorithms import LocalSearch
from sso.discrete.defaults import default_name, settle
from sso.discrete.formats.files import load, load_solution
from sso.discrete.problems.base import Problem
from sso.discrete.problems.custom import CustomProblem
from sso.discrete.solve import check_search
from sso.discrete.solvers import as_search
from sso.errors import SettingError
from sso.runtime.backend import Backend, Hardware
from sso.runtime.choose import BACKEND_NAMES
from sso.runtime.sources import is_source_text
from sso.stopping import Stopping, check_stopping
from sso.study.data_files import read_array
from sso.study.sweep.cells import Cell
from sso.study.sweep.keywords import OF_INSTANCES, keyword_defaults
from sso.study.sweep.levels import as_text

_OF_A_TASK = (
    *("objective", "bounds", "dim", "dtype", "shift", "args", "x0", "integrality", "maximize"),
    *("constraints", "equality_tol", "vectorized", "workers", "arrays", "fast_math"),
)
_LIMITS = (
    *("generations", "target", "patience", "max_evals", "max_time", "callback", "callback_every"),
)
_ON_ANY_CPU = Hardware(warp=1, processors=1)


class Call(NamedTuple):
    subject: str
    keywords: dict[str, Any]
    data: dict[str, str]  # a digest of each input that is no CUDA C

    def get(self, name: str) -> Any:
        return self.keywords.get(name, keyword_defaults(self.subject).get(name))

    @property
    def may_use_gpu(self) -> bool:
        backend = self.get("backend")
        if backend != "auto":
            return bool(getattr(backend, "name", backend) != "cpu")
        if self.subject == "problem" or "gpu" in str(self.get("mapping")):
            return True
        on_host = callable(self.get("objective")) and self.get("arrays") == "numpy"
        return not (on_host or self.get("algorithm").sequential)


class Swarming(NamedTuple):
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
        subject, heads = cell.branch.subject, cell.branch.heads
        own = {
            kind: {
                key: cell.value(name) for name, key in head.fields.items() if name in cell.levels
            }
            for kind, head in heads.items()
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


def check_call(call: Call, card: Hardware | None) -> Stopping:
    """`card` is the one that "auto" would take. Memory and compiles show only in a run."""
    runs = whole_number("runs", call.get("runs"), 1)
    check_run_indices(runs, whole_number("first_run", call.get("first_run"), 0))
    if not isinstance(backend := call.get("backend"), Backend):
        one_of("backend", backend, BACKEND_NAMES)
    if call.get("threads") is not None:
        whole_number("threads", call.get("threads"), 1)
    positive_number("checkpoint_every", call.get("checkpoint_every"), zero_too=True)
    if call.get("checkpoint") is not None:
        flag("checkpoint, for which the study's folder has the files,", call.get("checkpoint"))

    if call.subject == "problem":
        problem = call.get("problem")
        search_plan.check_wishes(*map(call.get, ("form", "block_size", "memory")))
        settled = settle(problem, call.get("algorithm"))
        if isinstance(settled, LocalSearch):
            problem.instance(on_gpu=False)  # it refuses if the problem has no moves
        return check_search(problem, settled, call.get("x0"), runs, *map(call.get, _LIMITS))[1]

    task, algorithm, swarms, wishes, stopping = swarming_of(call)
    shape = shape_of(task.problem, algorithm, runs, swarms)
    check_size(task.problem, shape)
    if shape.x0_rows > algorithm.pop:
        raise SettingError(f"x0 has {shape.x0_rows} points, but pop is {algorithm.pop}")
    if swarms:
        swarms.check_against(algorithm.pop, task.problem.dim)
    hardware = card if call.may_use_gpu else _ON_ANY_CPU
    if hardware and (wishes.form or wishes.engine != "auto" or algorithm.sequential):
        choose_plan(shape, _ON_ANY_CPU if wishes.mapping else hardware, wishes)
    return stopping


def swarming_of(call: Call) -> Swarming:
    get = call.get
    task = make_task(*map(get, _OF_A_TASK))
    algorithm, swarms = get("algorithm"), as_swarms(get("swarms"), get("model"))
    stopping = check_stopping(particles_in_a_run(algorithm.pop, swarms), *map(get, _LIMITS))
    check_counts(stopping.generations, get("runs"), get("first_run"))
    mapping = None if get("mapping") is None else as_mapping(get("mapping"), algorithm.operations)
    wishes = check_wishes(
        get("engine"), get("form"), get("lanes"), get("block_size"), get("model"), mapping
    )
    return Swarming(task, algorithm, swarms, wishes, stopping)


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
