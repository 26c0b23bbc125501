"""Saves a search between two generations, and resumes it. docs/stopping.md gives the format."""

import numpy as np

from sso.checkpoint import Arrays, CheckpointFile
from sso.continuous.algorithms import Algorithm
from sso.continuous.identity import code_fingerprint, identity_of
from sso.continuous.mismatches import other_stopping, other_values
from sso.continuous.multiswarm import Swarms
from sso.continuous.search import Search
from sso.continuous.task import Task
from sso.result import HISTORY_CAPACITY, sampled_generations
from sso.stopping import Stopping

FORMAT, VERSION = "cuda-sso swarm checkpoint", 1

_BESTS = ("gbest", "gbest_score", "improved_at")
_AS_THEY_ARE = ("x", "extra", *_BESTS, *(f"swarm_{name}" for name in _BESTS))
_IN_TWO_COPIES = ("pbest", "pbest_score")


class Checkpoint(CheckpointFile[Search]):
    format, version, function = FORMAT, VERSION, "minimize"

    def claim(
        self,
        task: Task,
        algorithm: Algorithm,
        swarms: Swarms | None,
        runs: int,
        first_run: int,
        seed: int,
        stopping: Stopping,
    ) -> None:
        """Makes it this call's, unless the file is another's."""
        self._claim(identity_of(task, algorithm, swarms, runs, first_run, seed))
        self._fingerprint = code_fingerprint(task)
        if self._header:
            self._refuse_for(other_stopping(self._header, self._arrays, stopping, task))

    def restore(self, search: Search) -> None:
        self._wait_again()
        if self._header.get("generation", -1) < 0:
            return
        if self._header["fingerprint"] != self._fingerprint:
            self._refuse_for(other_values(self._arrays, search))
        swarm, arrays, done = search.swarm, self._arrays, self._header["generation"]
        for name in (*_AS_THEY_ARE, *_IN_TWO_COPIES):
            if name in swarm.job.layout.arrays:
                swarm.write(name, arrays[name])
        slots = np.zeros(swarm.job.layout.arrays["history"].shape, swarm.job.shape.dtype)
        slots[:, sampled_generations(done) % HISTORY_CAPACITY] = arrays["history"]
        swarm.write("history", slots)
        search.resume(done, arrays["evaluations"])

    def save(self, search: Search) -> None:
        if not search.whole or search.done == self._saved:
            return
        header = {
            "fingerprint": self._fingerprint,
            "target": None if search.stopping.target is None else repr(search.stopping.target),
            "patience": search.stopping.patience,
        }
        # Before the first scores, the seed is all the state there is.
        self._write(search.done, header, _state_of(search) if search.done >= 0 else {})


def _state_of(search: Search) -> Arrays:
    swarm, standing = search.swarm, search.status()
    names = swarm.job.layout.arrays
    state = {name: swarm.read(name) for name in _AS_THEY_ARE if name in names}
    for name in _IN_TWO_COPIES:
        copies = swarm.read(name)
        state[name] = copies[standing.generations % len(copies), np.arange(copies.shape[1])]
    sampled = sampled_generations(search.done)
    samples = swarm.read("history")[:, sampled % HISTORY_CAPACITY]
    state["history"] = np.where(sampled <= standing.generations[:, None], samples, 0)
    return state | {
        "generations": standing.generations,
        "evaluations": search.evaluations(standing),
    }
