"""Saves a search between two generations, and resumes it. docs/problems.md gives the format."""

import math
import os
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from sso.archive import Arrays, read_archive, write_archive
from sso.checks import positive_number, whole_number
from sso.continuous import history
from sso.continuous.algorithms import Algorithm
from sso.continuous.bounds import Reals
from sso.continuous.constraints import total_violation
from sso.continuous.hosted import HostedSearch
from sso.continuous.identity import DIGEST_PREFIX, code_fingerprint, identity_of
from sso.continuous.phases import score_points
from sso.continuous.problem import LARGEST_SEED
from sso.continuous.search import Search
from sso.continuous.standing import split_scores
from sso.continuous.task import Task
from sso.errors import CheckpointError, SettingError, SettingTypeError
from sso.files import check_writable
from sso.stopping import Stopping

FORMAT, VERSION = "cuda-sso swarm checkpoint", 1
DEFAULT_SECONDS = 60.0

_AS_THEY_ARE = ("x", "extra", "gbest", "gbest_score", "improved_at")
_IN_TWO_COPIES = ("pbest", "pbest_score")
_POINTS_PROBED = 4


class Checkpoint:
    """It reads the file, if there is one, when it is made."""

    def __init__(self, path: str | os.PathLike[str], every: float) -> None:
        if not isinstance(path, str | os.PathLike):
            raise SettingTypeError(f"checkpoint must be the path of a file, not {path!r}")
        self.path = Path(path).absolute()  # the objective may change the working folder
        self._every = positive_number("checkpoint_every", every, zero_too=True)
        if self.path.exists() and not self.path.is_file():
            raise SettingError(f"the checkpoint {self.path} is not a file")
        self._header: dict[str, Any] = {}
        self._arrays: Arrays = {}
        if self.path.exists():
            self._header, self._arrays = read_archive(self.path)
            self._check_format()
        check_writable(self.path)
        self._saved = self._header.get("generation")

    @property
    def seed(self) -> int | None:
        return self._header["identity"]["seed"] if self._header else None

    def claim(
        self,
        task: Task,
        algorithm: Algorithm,
        runs: int,
        first_run: int,
        seed: int,
        stopping: Stopping,
    ) -> None:
        """Makes it this call's, unless the file is another's."""
        self._identity = identity_of(task, algorithm, runs, first_run, seed)
        self._fingerprint = code_fingerprint(task)
        if not self._header:
            return
        for name, ours in self._identity.items():
            theirs = self._header["identity"].get(name)
            if theirs == ours:
                continue
            if DIGEST_PREFIX in f"{theirs}{ours}":
                raise self._foreign(f"it differs in its {name}")
            raise self._foreign(f"its {name} is {theirs}, and this call's is {ours}")
        self._check_stopping(stopping, task.problem.maximize)

    def restore(self, search: Search) -> None:
        self._due = time.perf_counter() + self._every
        if self._header.get("generation", -1) < 0:
            return
        if self._header["fingerprint"] != self._fingerprint:
            self._check_values(search)
        swarm, arrays, done = search.swarm, self._arrays, self._header["generation"]
        for name in (*_AS_THEY_ARE, *_IN_TWO_COPIES):
            if name in swarm.job.layout.arrays:
                swarm.write(name, arrays[name])
        slots = np.zeros(swarm.job.layout.arrays["history"].shape, swarm.job.shape.dtype)
        slots[:, history.sampled_generations(done) % history.CAPACITY] = arrays["history"]
        swarm.write("history", slots)
        search.resume(done, arrays["evaluations"])

    def save_if_due(self, search: Search) -> None:
        if time.perf_counter() >= self._due:
            self.save(search)
            self._due = time.perf_counter() + self._every

    def save(self, search: Search) -> None:
        if not search.whole or search.done == self._saved:
            return
        header = {
            "format": FORMAT,
            "version": VERSION,
            "identity": self._identity,
            "fingerprint": self._fingerprint,
            "generation": search.done,
            "target": None if search.stopping.target is None else repr(search.stopping.target),
            "patience": search.stopping.patience,
        }
        try:
            # Before the first scores, the seed is all the state there is.
            write_archive(self.path, header, _state_of(search) if search.done >= 0 else {})
            self._saved = search.done
        except OSError as error:
            # The run is worth more than its copy.
            message = f"cannot write the checkpoint {self.path}: {error.strerror}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def _check_format(self) -> None:
        if self._header.get("format") != FORMAT:
            raise CheckpointError(f"{self.path} is no checkpoint of `minimize`")
        if self._header.get("version") != VERSION:
            raise CheckpointError(
                f"{self.path} has format version {self._header.get('version')}, and this cuda-sso "
                f"reads version {VERSION}; upgrade it"
            )

    def _check_stopping(self, stopping: Stopping, maximize: bool) -> None:
        """Refuses rules under which an unbroken call would not have come to this state."""
        done, patience = self._header["generation"], self._header["patience"]
        if done > stopping.generations:
            raise CheckpointError(
                f"{self.path} is at generation {done}, and this call ends at {stopping.generations}"
            )
        target = self._header["target"] and float(self._header["target"])
        if done < 0 or (target, patience) == (stopping.target, stopping.patience):
            return
        sign = -1 if maximize else 1
        old, new = (
            -math.inf if each is None else sign * each for each in (target, stopping.target)
        )
        scores = self._arrays["gbest_score"].astype(np.float64)
        values, violations = split_scores(scores, scores.ndim > 1)
        later_target = new <= old or not ((violations == 0) & (values <= new)).any()
        more_patience = (stopping.patience or math.inf) >= (patience or done + 1)
        if not (later_target and more_patience and (self._arrays["generations"] == done).all()):
            raise CheckpointError(
                f"{self.path} was made with target={target} and patience={patience}. They can be "
                "relaxed, but only while all runs stand at the same generation"
            )

    def _check_values(self, search: Search) -> None:
        """The code is not known to be the same, so some stored points are scored again."""
        task, shape = search.task, search.swarm.job.shape
        if task.function is None and task.problem.objective.in_python:
            return  # ask and tell has nothing to score them with
        scores = self._arrays["pbest_score"].reshape(-1, *shape.score)
        order = np.lexsort(split_scores(scores, shape.constrained))
        picked = order[np.unique(np.linspace(0, len(order) - 1, _POINTS_PROBED).astype(int))]
        points = self._arrays["pbest"].reshape(-1, shape.dim)[picked]
        then, violations = split_scores(scores[picked], shape.constrained)
        then, seen = -then if task.problem.maximize else then, task.problem.box.rounded(points)
        feasible, broken = violations == 0, total_violation(task.constraints, seen)
        if task.function and isinstance(search, HostedSearch):
            now = search.values_at(seen[feasible]) if feasible.any() else then[feasible]
        else:
            values, in_file = score_points(task, points, search.swarm.backend)
            now, broken = values[feasible], broken + in_file
        if not _close(broken, violations):
            raise self._foreign("its constraints gave other values")
        if not _close(now, then[feasible]):
            raise self._foreign("its objective gave other values")

    def _foreign(self, reason: str) -> CheckpointError:
        return CheckpointError(f"the checkpoint {self.path} is from another problem: {reason}")


def choose_seed(seed: int | None, checkpoint: Checkpoint | None) -> int:
    """The user's, or else the checkpoint's, or else a new one."""
    if seed is None and checkpoint is not None:
        seed = checkpoint.seed
    if seed is None:
        return int.from_bytes(os.urandom(8), "little") >> 11  # 53 bits, which JSON readers keep
    return whole_number("seed", seed, 0, LARGEST_SEED)


def _close(now: Reals, then: Reals) -> bool:
    """A vectorized function's last bits may depend on the batch."""
    with np.errstate(over="ignore"):
        close = np.isclose(now.astype(then.dtype), then, 64 * np.finfo(then.dtype).eps, 0, True)
    return bool(close.all())


def _state_of(search: Search) -> Arrays:
    swarm, standing = search.swarm, search.standing()
    names = swarm.job.layout.arrays
    state = {name: swarm.read(name) for name in _AS_THEY_ARE if name in names}
    for name in _IN_TWO_COPIES:
        copies = swarm.read(name)
        state[name] = copies[standing.generations % len(copies), np.arange(copies.shape[1])]
    sampled = history.sampled_generations(search.done)
    samples = swarm.read("history")[:, sampled % history.CAPACITY]
    state["history"] = np.where(sampled <= standing.generations[:, None], samples, 0)
    return state | {
        "generations": standing.generations,
        "evaluations": search.evaluations(standing),
    }
