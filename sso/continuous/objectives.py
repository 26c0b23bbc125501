"""Objectives: a file in kernels/objectives/, or anywhere else, and what it states about itself."""

import math
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sso.checks import one_of
from sso.errors import SettingError, SettingTypeError
from sso.runtime.sources import KERNELS, SourceFile, read_source

ObjectiveLike = str | os.PathLike[str]

_FOLDER = str(KERNELS / "objectives")


@dataclass(frozen=True, eq=False)
class Objective:
    name: str
    path: str
    description: str
    whole_point: bool  # it has `evaluate`, and not `term` and `finish`
    system_headers: tuple[str, ...]
    bounds: tuple[float, float] | None
    optimum_at: float | None  # the same in every variable
    optimum: float | None
    optimum_per_variable: float | None
    optimum_holds: tuple[float, float]  # outside this range the function may be lower

    def optimum_value(self, dim: int) -> float | None:
        if self.optimum is None and self.optimum_per_variable is None:
            return None
        return (self.optimum or 0.0) + dim * (self.optimum_per_variable or 0.0)


def objective_names() -> list[str]:
    """The names of the built-in objectives."""
    return sorted(path.stem for path in Path(_FOLDER).glob("[!.]*.cu"))


def load_objective(objective: ObjectiveLike) -> Objective:
    """By a built-in's name, or by the path of a .cu file."""
    if isinstance(objective, str) and not (objective.endswith(".cu") or os.sep in objective):
        try:
            return _parse(read_source(f"{_FOLDER}{os.sep}{objective}.cu"))
        except ValueError:
            one_of("objective", objective, objective_names())
            raise
    if not isinstance(objective, str | os.PathLike):
        raise SettingTypeError(
            f"the objective must be a built-in's name or the path of a .cu file, not {objective!r}"
        )
    return _parse(read_source(os.path.abspath(objective)))


@lru_cache(maxsize=256)
def _parse(file: SourceFile) -> Objective:
    def defines(function: str) -> bool:
        return re.search(rf"\b{function}\s*\([^()]*\)\s*\{{", file.code) is not None

    def constant(name: str, default: float) -> float:
        value = file.constant(name)
        return default if value is None else value

    if not defines("evaluate") and not (defines("term") and defines("finish")):
        raise SettingError(
            f"{file.path} must define term(x, i, dim) and finish(sum, dim), "
            "or evaluate(x, dim, data)"
        )
    lower, upper = file.constant("LOWER"), file.constant("UPPER")
    if (lower is None) != (upper is None):
        raise SettingError(f"{file.path} must set both of LOWER and UPPER, or neither")
    first_comment = re.match(r"\s*//+(.*)", file.text)
    return Objective(
        name=Path(file.path).stem,
        path=file.path,
        description=first_comment[1].strip() if first_comment else "",
        whole_point=defines("evaluate"),
        system_headers=tuple(re.findall(r"#\s*include\s*<([^>\n]+)>", file.code)),
        bounds=None if lower is None or upper is None else (lower, upper),
        optimum_at=file.constant("OPTIMUM_AT"),
        optimum=file.constant("OPTIMUM"),
        optimum_per_variable=file.constant("OPTIMUM_PER_VARIABLE"),
        optimum_holds=(
            constant("OPTIMUM_HOLDS_FROM", -math.inf),
            constant("OPTIMUM_HOLDS_TO", math.inf),
        ),
    )
