"""Saves the last whole generation of `solve`, and resumes it. docs/stopping.md gives the format."""

import math
from typing import Any

import numpy as np

from sso import history
from sso.archive import Arrays
from sso.checkpoint_file import CheckpointFile, digest_of
from sso.discrete.algorithms import LocalSearch, from_description
from sso.discrete.call import Call
from sso.discrete.search import Search
from sso.result import plain

_OF_SEARCHES = ("kept_x", "kept", "kept_tabu")


class Checkpoint(CheckpointFile[Search]):
    format, version, function = "cuda-sso search checkpoint", 1, "solve"

    def stored_algorithm(self, asked: LocalSearch | None) -> LocalSearch | None:
        """If the file was made by the same wish. A later version may fill it in otherwise."""
        self._asked = plain(asked.describe()) if asked else None
        if self._header.get("asked", False) != self._asked:
            return None
        return from_description(self._header["settled"])

    def claim(self, call: Call) -> None:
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

    def restore(self, search: Search) -> None:
        self._wait_again()
        if not self._arrays:
            return
        memory, arrays = search.memory, self._arrays
        for name in _OF_SEARCHES:
            both = np.zeros(*memory.arrays[name])
            both[:, :, : arrays[name].shape[1]] = arrays[name]
            memory.write(name, both)
        memory.write("best", arrays["best"])
        memory.write("standings", arrays["standings"])
        slots = np.zeros(*memory.arrays["history"])
        slots[:, : arrays["history"].shape[1]] = arrays["history"]
        memory.write("history", slots)
        # A run that is ahead waits for the others.
        generations, stopped = search.standing()
        search.done = int(generations.max() if stopped.all() else generations[~stopped].min())
        memory.job.generation = search.done

    def save(self, search: Search) -> None:
        state = _state_of(search)
        last = int(state["standings"]["generation"].max()) if state else -1
        self._write(last, {"asked": self._asked, "settled": self._settled}, state)


def _overshoot(standings: Any, call: Call) -> str | None:
    done, spent = standings["generation"].max(), standings["evaluations"].max()
    if done > call.stopping.generations:
        return f"it is at generation {done}, and this call ends at {call.stopping.generations}"
    if spent > (call.stopping.max_evals or math.inf):
        return f"it has made {spent} evaluations, and max_evals is {call.stopping.max_evals}"
    return None


def _state_of(search: Search) -> Arrays:
    """Empty before the first whole generation. What was never written is zero."""
    memory = search.memory
    standings = memory.read("standings")[0]
    generations = standings["generation"].tolist()
    if min(generations) < 0:
        return {}
    searches = [search.launches.searches_in(generation) for generation in generations]
    state = {"standings": standings, "best": memory.read("best")[0]}
    for name in _OF_SEARCHES:
        both = memory.read(name)
        kept = state[name] = np.zeros_like(both[0, :, : max(searches)])
        for run, (generation, count) in enumerate(zip(generations, searches, strict=True)):
            kept[run, :count] = both[generation % 2, run, :count]
    slots = memory.read("history")[:, : history.slots_for(max(generations))]
    state["history"] = np.where(np.arange(slots.shape[1]) <= np.c_[generations], slots, 0)
    return state
