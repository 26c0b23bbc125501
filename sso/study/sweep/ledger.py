"""An index of a study's cells and of its journals' lines.

It is a temporary SQLite database, which spills to disk, so memory does not grow with the study.
"""

import json
import sqlite3
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from numpy.typing import NDArray

from sso.errors import StudyWarning
from sso.study.sweep.journal import Fields, arrays_of, check_version, head_of, read_lines

_TABLES = """
pragma journal_mode = off;
pragma synchronous = off;
create table cells (position integer primary key, key unique, first, stop, sources);
create table lines (key, first, stop, failed, file, offset, size, head_size, kernels, sources);
create index by_key on lines (key, first);
"""
_MOST_OPEN_FILES = 64


class Batch(NamedTuple):
    """Runs that one line holds."""

    runs: range
    file: int
    offset: int
    size: int
    head_size: int


class Standing(NamedTuple):
    """Of one cell."""

    finished: list[tuple[Batch, range]]  # with the runs that no earlier batch has
    missing: list[range]
    failure: Batch | None


class Ledger:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self._paths: list[Path] = []
        self._read_up_to: dict[Path, int] = {}
        self._open: dict[int, BinaryIO] = {}
        self.openings: dict[str, Fields] = {}  # of journals, by the digest of their kernels
        self.drawn_seed: int | None = None
        self.machines: dict[tuple[str, str], None] = {}  # back ends and devices

    def close(self) -> None:
        self._close_files()
        self._database.close()

    def query(self, statement: str, *values: Any) -> sqlite3.Cursor:
        return self._database.execute(statement, values)

    def expect(self, position: int, key: str, runs: range, sources: dict[str, str]) -> bool:
        """False if the study has this cell already."""
        row = position, key, runs.start, runs.stop, json.dumps(sources, sort_keys=True)
        return self.query("insert or ignore into cells values (?, ?, ?, ?, ?)", *row).rowcount == 1

    def expected_sources(self, key: str) -> dict[str, str]:
        return dict(
            json.loads(self.query("select sources from cells where key = ?", key).fetchone()[0])
        )

    def catch_up(self, journals: Iterable[Path]) -> None:
        for path in journals:
            if path not in self._read_up_to:
                self._paths.append(path)
                self._read_up_to[path] = 0
            number, damaged = self._paths.index(path), 0
            for offset, size, head_size, fields in read_lines(path, self._read_up_to[path]):
                if fields is None:
                    damaged += 1
                elif "format" in fields:
                    check_version(fields, path)
                    self.openings[fields["kernels"]] = fields
                    self.drawn_seed = self.drawn_seed or fields["drawn_seed"]
                else:
                    self._add(fields, number, offset, size, head_size)
                self._read_up_to[path] = offset + size
            if damaged:
                message = f"{path} has {damaged:,} damaged lines, whose runs count as not done"
                warnings.warn(message, StudyWarning, stacklevel=2)

    def standing(self, key: str, runs: range) -> Standing:
        finished, missing, failure, reached = [], [], None, runs.start
        columns = "first, stop, failed, file, offset, size, head_size"
        for first, stop, failed, *place in self.query(
            f"select {columns} from lines where key = ? order by first, rowid", key
        ):
            batch = Batch(range(first, stop), *place)
            if failed:
                failure = batch
            elif new := range(max(first, reached), min(stop, runs.stop)):
                missing += [range(reached, new.start)] * (new.start > reached)
                finished.append((batch, new))
                reached = new.stop
        missing += [range(reached, runs.stop)] * (runs.stop > reached)
        return Standing(finished, missing, failure if missing else None)

    def first_finished(self, condition: str = "1", *values: Any) -> Fields | None:
        """The condition may name the line's cell, which is null if the study has none such."""
        place = self.query(
            "select file, offset, size, head_size from lines left join cells using (key) "
            f"where not failed and ({condition}) limit 1",
            *values,
        ).fetchone()
        return self.fields_of(Batch(range(0), *place)) if place else None

    def stored_cells(self) -> Iterator[tuple[str, range]]:
        """The key and the runs of every cell in the journals."""
        rows = self.query(
            "select key, min(first), max(stop) from lines group by key order by min(rowid)"
        )
        return ((key, range(first, stop)) for key, first, stop in rows)

    def fields_of(self, batch: Batch) -> Fields:
        return head_of(self._bytes(batch, batch.head_size))

    def arrays_of(self, batch: Batch) -> dict[str, NDArray[Any]]:
        return arrays_of(self._bytes(batch, batch.size))

    def _add(self, fields: Fields, *place: int) -> None:
        failed, first = "error" in fields, fields["first_run"]
        sources = json.dumps(fields["sources"], sort_keys=True)
        row = (
            fields["cell"],
            first,
            first + fields["runs"],
            failed,
            *place,
            fields["kernels"],
            sources,
        )
        self.query("insert into lines values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *row)
        if not failed:
            self.machines[fields["backend"], fields["device"]] = None

    def _bytes(self, batch: Batch, size: int) -> bytes:
        if batch.file not in self._open:
            if len(self._open) >= _MOST_OPEN_FILES:
                self._close_files()
            self._open[batch.file] = self._paths[batch.file].open("rb", buffering=0)
        self._open[batch.file].seek(batch.offset)
        return self._open[batch.file].read(size)

    def _close_files(self) -> None:
        while self._open:
            self._open.popitem()[1].close()
