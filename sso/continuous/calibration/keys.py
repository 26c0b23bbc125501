"""What a calibration is of: a machine, a version of the kernels, and a subject."""

import os
from typing import Any, NamedTuple

from sso.checkpoint import short_digest
from sso.continuous.algorithms import Algorithm
from sso.continuous.objectives import Objective
from sso.continuous.problem import Problem
from sso.runtime.backend import Backend, Hardware
from sso.runtime.cpu import CpuBackend
from sso.runtime.cuda import CudaBackend
from sso.runtime.render import bare_code
from sso.runtime.sources import KERNELS, TEMPLATES, read_source
from sso.version import __version__

COSTS = {
    name: KERNELS / "costs" / f"{name}.cu" for name in ("linear", "quadratic", "trigonometric")
}

_ENGINE_FOLDERS = ("common", "swarm", "evolution")
_SOURCES = (".cu", ".cuh", ".h", ".cpp")
_OPENMP_VARIABLES = ("OMP_WAIT_POLICY", "OMP_PROC_BIND", "OMP_PLACES")


class Side(NamedTuple):
    device: str
    software: str
    hardware: Hardware
    kept_bytes: int
    memory: int  # that was free

    @classmethod
    def of(cls, backend: Backend) -> "Side":
        if isinstance(backend, CudaBackend):
            software = [f"nvcc {backend.toolkit.version}"]
        else:
            software = [backend.compiler.version] if isinstance(backend, CpuBackend) else []
            software += [f"{n}={os.environ[n]}" for n in _OPENMP_VARIABLES if n in os.environ]
        with backend.active():
            free = backend.free_memory()
        return cls(backend.device, ", ".join(software), backend.hardware, backend.kept_bytes, free)


class Machine(NamedTuple):
    cpu: Side
    gpu: Side | None

    @classmethod
    def of(cls, host: Backend, card: Backend | None) -> "Machine":
        return cls(Side.of(host), Side.of(card) if card else None)

    def __str__(self) -> str:
        return " with ".join(side.device for side in self if side)

    @property
    def key(self) -> str:
        return short_digest([side and tuple(side._replace(memory=0)) for side in self])


class Subject(NamedTuple):
    """An algorithm on an objective. The population and most parameters are no part of it."""

    key: str
    words: str

    @classmethod
    def of(cls, problem: Problem, algorithm: Algorithm) -> "Subject":
        objective, rule = problem.objective, algorithm.rule_file()
        dim = None if holds_for_any_dim(objective) else problem.dim
        settings: dict[str, Any] = {**dict(rule.switches), **algorithm.constants()}
        settings |= {name: getattr(algorithm, name) for name in algorithm.timed_parameters}
        code = bare_code(objective.source), bare_code(rule.source)
        key = short_digest(
            [*code, *settings.items(), algorithm.operations, problem.dtype.name, dim],
            problem.arg_shapes,
        )
        name = "a Python function" if objective.in_python else objective.name
        traits = [problem.dtype.name, *([f"dim {dim}"] if dim else [])]
        traits += [f"{name.lower()} {value}" for name, value in settings.items() if value]
        return cls(key, f"{algorithm.name} on {name} ({', '.join(traits)})")


def holds_for_any_dim(objective: Objective) -> bool:
    """An own objective is timed only at the user's dim, since it may work at no other."""
    ours = objective.built_in or objective.path in map(str, COSTS.values())
    return ours and objective.dim is None


def kernels_key() -> str:
    """Of the engines' code, without comments and layout, and so the same in every installation."""
    files = sorted(path for folder in _ENGINE_FOLDERS for path in (KERNELS / folder).rglob("[!.]*"))
    paths = [*(path for path in files if path.suffix in _SOURCES), TEMPLATES / "swarm.cu.j2"]
    return short_digest(__version__, ["".join(read_source(str(p)).code.split()) for p in paths])
