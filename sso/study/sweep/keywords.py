"""Which settings a study may have, and what kind each is."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from sso.continuous.minimize import minimize
from sso.discrete.solve import solve

# A study has one of these, and that decides which function it calls.
FUNCTIONS: dict[str, Callable[..., Any]] = {"objective": minimize, "problem": solve}

# Each of their levels may have settings of its own.
HEADS = ("objective", "problem", "algorithm", "swarms")
# A list is their value, and no factor.
OF_ARRAYS = ("bounds", "x0", "integrality", "args", "constraints")
OF_PAIRS = ("mutation", "tenure")
# They make another problem, whose values cannot be compared with this one's.
OF_THE_PROBLEM = (
    *("objective", "problem", "index", "n", "dim", "bounds", "shift", "args", "integrality"),
    *("constraints", "equality_tol", "maximize", "floor"),
)
OF_REPEATS = ("first_run", "seed")
# They may change while a cell stays the same.
OF_BOOKKEEPING = ("runs", "checkpoint", "checkpoint_every", "progress")

# What `load` and `CustomProblem` take.
OF_INSTANCES = {"index": 0, "n": None, "args": (), "bounds": None, "dtype": None, "floor": None}

RESULT_COLUMNS = (
    *("run", "fun", "nfev", "seconds", "evals_to_target", "nit", "violation", "status"),
    *("stopped_by", "device", "cell", "error"),
)


@cache
def keyword_defaults(subject: str) -> dict[str, Any]:
    parameters = inspect.signature(FUNCTIONS[subject]).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.kind != each.VAR_KEYWORD}
    return defaults | {subject: None} | (OF_INSTANCES if subject == "problem" else {})
