"""Saves the last whole generation of `solve`, and resumes it. docs/stopping.md gives the format."""

import math
from typing import Any

from sso.checkpoint import Arrays, CheckpointFile, digest_of
from sso.discrete.call import Call
from sso.discrete.runs import Runs
from sso.discrete.settings import Solver
from sso.discrete.solvers import from_description
from sso.result import plain


class Checkpoint(CheckpointFile[Runs]):
    format, version, function = "cuda-sso search checkpoint", 1, "solve"

    def stored_algorithm(self, asked: Solver | None) -> Solver | None:
        """If the file was made by the same wish. A later version may fill it in otherwise."""
        self._asked = plain(asked.describe()) if asked else None
        if self._header.get("asked", False) != self._asked:
            return None
        return from_description(self._header["settled"])

    def claim(self, call: Call[Solver]) -> None:
        """Makes it this call's, unless the file is another's."""
        self._settled = settled = plain(call.algorithm.describe())
        self._claim(
            {
                "problem": type(call.problem).__name__,
                "data": digest_of(*call.problem.definition()),
                "x0": digest_of(call.x0),
                "algorithm": settled["name"],
                **{name: value for name, value in settled.items() if name != "name"},
                "runs": call.runs,
                "first_run": call.first_run,
                "seed": call.seed,
            }
        )
        if self._arrays:
            self._refuse_for(_overshoot(self._arrays["standings"], call))

    @property
    def state(self) -> Arrays:
        """Empty if there is nothing to resume."""
        return self._arrays

    def restore(self, search: Runs) -> None:
        self._wait_again()
        if self._arrays:
            search.restore(self._arrays)

    def save(self, search: Runs) -> None:
        state = search.state()
        last = int(state["standings"]["generation"].max()) if state else -1
        self._write(last, {"asked": self._asked, "settled": self._settled}, state)


def _overshoot(standings: Any, call: Call[Solver]) -> str | None:
    done, spent = standings["generation"].max(), standings["evaluations"].max()
    if done > call.stopping.generations:
        return f"it is at generation {done}, and this call ends at {call.stopping.generations}"
    if spent > (call.stopping.max_evals or math.inf):
        return f"it has made {spent} evaluations, and max_evals is {call.stopping.max_evals}"
    return None
