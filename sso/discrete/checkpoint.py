"""Saves the last whole generation of `solve`, and resumes it. docs/stopping.md gives the format."""

import math
from typing import Any, Protocol

from numpy.typing import NDArray

from sso.checkpoint import Arrays, CheckpointFile
from sso.discrete.algorithms import FIRST_POP
from sso.discrete.problems.base import Problem
from sso.errors import SettingError
from sso.result import plain
from sso.stopping import Stopping

Settings = dict[str, Any]

# Version 1 has its own keys for these arrays, and for these fields of their records.
_STORED_NAMES = {
    "statuses": "standings",
    "stopped_by": "ending",
    "incumbent_x": "kept_x",
    "incumbents": "kept",
    "incumbent_tabu": "kept_tabu",
    "colonies": "nests",
    "restart_best_x": "leaders",
    "restart_best": "leader",
    "restart_best_at": "led_at",
    "update": "laying",
}
_OUR_NAMES = {stored: ours for ours, stored in _STORED_NAMES.items()}


class Resumable(Protocol):
    def snapshot(self) -> Arrays: ...

    def restore(self, snapshot: Arrays) -> None: ...


class Checkpoint(CheckpointFile[Resumable]):
    format, version, function = "cuda-sso search checkpoint", 1, "solve"

    @property
    def snapshot(self) -> Arrays:
        """Empty if there is nothing to resume."""
        return _renamed(self._arrays, _OUR_NAMES)

    def stored_settings(self, asked: Settings | None) -> Settings | None:
        """How the file's call filled in the same settings. A later version may do it otherwise."""
        self._asked = plain(asked)
        return self._header["settled"] if self._header.get("asked", False) == self._asked else None

    def migrate_data_digest(self, fingerprint: dict[str, Any], problem: Problem) -> None:
        """For a user's file that includes the engine's headers. It marks the fingerprint.

        Version 0.1 had their text in the digest of the data, which therefore cannot be made again.
        Its file counts as this problem's if the solutions in it still cost what it says.
        """
        fingerprint["headers"] = "left out"
        stored = self._header.get("identity", fingerprint)
        if "headers" not in stored and _costs_agree(self.snapshot, problem):
            stored.update(data=fingerprint["data"], headers=fingerprint["headers"])

    def claim(self, fingerprint: dict[str, Any], settled: Settings, stopping: Stopping) -> None:
        """Makes it this call's, unless the file is another's or has gone beyond this one's end."""
        self._settled = plain(settled)
        self._claim(plain(fingerprint))
        if self._arrays:
            self._refuse_for(_overshoot(self.snapshot["statuses"], stopping))

    def restore(self, search: Resumable) -> None:
        self._wait_again()
        if self._arrays:
            search.restore(self.snapshot)

    def save(self, search: Resumable) -> None:
        snapshot = search.snapshot()
        last = int(snapshot["statuses"]["generation"].max()) if snapshot else -1
        header = {"asked": self._asked, "settled": self._settled}
        self._write(last, header, _renamed(snapshot, _STORED_NAMES))


def _renamed(arrays: Arrays, names: dict[str, str]) -> Arrays:
    renamed = {}
    for name, array in arrays.items():
        fields = [(names.get(each, each), array.dtype[each]) for each in array.dtype.names or ()]
        renamed[names.get(name, name)] = array.view(fields) if fields else array
    return renamed


def _costs_agree(snapshot: Arrays, problem: Problem) -> bool:
    """It scores the first run's best solution, and its first incumbents."""
    if "incumbents" not in snapshot:
        return not snapshot
    solutions = (snapshot["best"][0], *snapshot["incumbent_x"][0, :FIRST_POP])
    costs = (snapshot["statuses"]["best"][0], *snapshot["incumbents"]["cost"][0, :FIRST_POP])
    tolerance = 1e-9 * (costs[0].dtype.kind == "f")  # a sum of real changes drifts
    try:
        pairs = zip(map(problem.cost, solutions), costs, strict=True)
        return all(math.isclose(now, then, rel_tol=tolerance) for now, then in pairs)
    except SettingError:  # they are no solutions of this problem
        return False


def _overshoot(statuses: NDArray[Any], stopping: Stopping) -> str | None:
    done, spent = statuses["generation"].max(), statuses["evaluations"].max()
    if done > stopping.generations:
        return f"it is at generation {done}, and this call ends at {stopping.generations}"
    if stopping.max_evals and spent > stopping.max_evals:
        return f"it has made {spent} evaluations, and max_evals is {stopping.max_evals}"
    return None
