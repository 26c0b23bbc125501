"""Digests of the CUDA C that a cell runs. Comments and layout are no part of them."""

import os
from collections.abc import Iterator

from sso.checkpoint import short_digest
from sso.continuous.algorithms import ALGORITHMS
from sso.continuous.objectives import load_objective
from sso.discrete.problems.custom import CustomProblem
from sso.runtime.render import bare_code, files_of
from sso.runtime.sources import KERNELS, TEMPLATES, FileSet, SourceFile, read_source
from sso.study.sweep.calls import Call

Digests = dict[str, str]
Source = str | SourceFile

_FOLDERS = {"objective": ("common", "swarm", "evolution"), "problem": ("common", "search", "ants")}
_TEMPLATES = {"objective": ("swarm.cu.j2",), "problem": ("search.cu.j2", "ants.cu.j2")}
_SUFFIXES = (".cu", ".cuh", ".h", ".cpp")

_engines: dict[str, tuple[FileSet, Digests]] = {}
_sources: dict[Source, tuple[FileSet, str]] = {}


def engine_digests(subject: str) -> Digests:
    """By file. Objectives and rules are left out, since each counts only where it is used."""
    if subject not in _engines or not _engines[subject][0].is_current():
        files = {name: read_source(path) for name, path in _engine_files(subject)}
        digests = {name: short_digest("".join(file.code.split())) for name, file in files.items()}
        _engines[subject] = FileSet(files.values()), digests
    return _engines[subject][1]


def changed_file(then: Digests, now: Digests) -> str | None:
    """A new file matters only once an old one includes it."""
    return next((name for name, digest in then.items() if now.get(name) != digest), None)


def source_digests(call: Call) -> Digests:
    """Of everything but the engines, on which the values depend besides the settings."""
    return call.data | {name: _digest(source) for name, source in sources_of(call).items()}


def sources_of(call: Call) -> dict[str, Source]:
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


def own_sources(call: Call) -> list[Source]:
    """Those that do not come with the package."""
    sources = sources_of(call).values()
    return [each for each in sources if not (isinstance(each, str) and is_shipped(each))]


def is_shipped(path: str) -> bool:
    return path.startswith(f"{KERNELS}{os.sep}")


def _digest(source: Source) -> str:
    if source not in _sources or not _sources[source][0].is_current():
        _sources[source] = FileSet(files_of(source)), short_digest(bare_code(source))
    return _sources[source][1]


def _engine_files(subject: str) -> Iterator[tuple[str, str]]:
    rules = {KERNELS / kind.rule for kind in ALGORITHMS.values()}
    for folder in _FOLDERS[subject]:
        for path in sorted((KERNELS / folder).rglob("[!.]*")):
            if path.suffix in _SUFFIXES and path not in rules and path.parent.name != "rules":
                yield f"kernels/{path.relative_to(KERNELS)}", str(path)
    for name in (*_TEMPLATES[subject], "exports.j2"):
        yield f"templates/{name}", str(TEMPLATES / name)
