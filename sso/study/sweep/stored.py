"""Reads the solutions and histories in a study's folder, without the study or its files."""

import os
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.result import Record
from sso.study.sweep.folder import Folder
from sso.study.sweep.journal import OF_EACH_RUN
from sso.study.sweep.ledger import Ledger, Standing

_OF_THE_CELL = ("cell", "settings", "algorithm", "maximize", "backend", "device", "sources")


def read_cells(folder: str | os.PathLike[str], /, **settings: Any) -> Iterator[Record]:
    """Each cell that has finished runs, or only those with these settings or this `cell`.

    One has `settings`, `runs`, and the fields of a result for each run: `run_x`, `run_fun`,
    `history` and so on.
    """
    place = Folder(folder)
    place.require_study()
    with closing(Ledger()) as ledger:
        ledger.catch_up(place.journals())
        for key, runs in ledger.stored_cells():
            if (standing := ledger.standing(key, runs)).finished:
                stored = ledger.fields_of(standing.finished[0][0])["settings"] | {"cell": key}
                if settings.items() <= stored.items():
                    yield joined(standing, ledger)


def joined(standing: Standing, ledger: Ledger) -> Record:
    """Runs that were added later lie in lines of their own."""
    parts = []
    for batch, runs in standing.finished:
        line, arrays = ledger.fields_of(batch), ledger.arrays_of(batch)
        own = slice(runs.start - batch.runs.start, runs.stop - batch.runs.start)
        part = {f"run_{name}": np.array(line[name])[own] for name in OF_EACH_RUN}
        part["run_fun"] = part["run_fun"].astype(line["dtype"])
        part |= {"runs": np.array(runs), "run_x": arrays["run_x"][own]}
        parts.append((part, arrays["history"][own], arrays["history_generations"]))
    longest = max((sampled for _, _, sampled in parts), key=lambda sampled: sampled[-1])
    return Record(
        {name: line[name] for name in _OF_THE_CELL},
        **{name: np.concatenate([part[name] for part, _, _ in parts]) for name in parts[0][0]},
        history=np.concatenate([resampled(history, at, longest) for _, history, at in parts]),
        history_generations=longest,
    )


def resampled(history: NDArray[Any], sampled: NDArray[Any], wanted: NDArray[Any]) -> NDArray[Any]:
    """A best so far holds until the next sample."""
    return history[:, np.maximum(np.searchsorted(sampled, wanted, side="right") - 1, 0)]
