"""A study checked against its folder: what is done, and the orders for the rest."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property

from sso.checkpoint import short_digest
from sso.checks import LARGEST_SEED, choose_seed, whole_number
from sso.errors import BackendError, SettingError, SizeError, SsoError
from sso.runtime.backend import Hardware
from sso.runtime.device_query import Gpu, find_driver
from sso.runtime.host import usable_threads
from sso.study.sweep.calls import Call, CallMaker, check_call
from sso.study.sweep.cells import Cell
from sso.study.sweep.changes import check_unchanged
from sso.study.sweep.fingerprints import engine_digests, source_digests
from sso.study.sweep.folder import Folder, Shard
from sso.study.sweep.journal import Fields
from sso.study.sweep.ledger import Ledger, Standing
from sso.study.sweep.orders import Order
from sso.study.sweep.study import Study
from sso.version import __version__

MOST_RUNS = 20_000_000  # in all


class Plan:
    def __init__(
        self, study: Study, folder: Folder | None, shard: Shard | None, remote: bool
    ) -> None:
        self.study, self.folder, self.shard, self._remote = study, folder, shard, remote
        self.ledger, self._calls = Ledger(), CallMaker()
        self.engines = engine_digests(study.subject)
        self.kernels = short_digest(list(self.engines.items()))
        self.sources: dict[str, str] = {}
        self.may_use_gpu = False
        self.seed: int | None = None
        self.ledger.openings[self.kernels] = self.opening

    @property
    def opening(self) -> Fields:
        kernels = {"kernels": self.kernels, "files": self.engines}
        return {"cuda-sso": __version__, "drawn_seed": self.seed, **kernels}

    @cached_property
    def cards(self) -> Sequence[Gpu]:
        try:
            return find_driver().gpus
        except BackendError:
            return ()

    def check(self, others: Sequence[Folder] = ()) -> None:
        """Of every cell, and of the journals so far. It writes nothing."""
        self.runs = _count_runs(self.study)
        folders = [*([self.folder] if self.folder else []), *others]
        for folder in folders:
            self.ledger.catch_up(folder.journals())
        self.seed = self._draw_seed()
        last_checked = None
        for cell in self.cells():
            try:
                whole_number("seed", cell.value("seed"), 0, LARGEST_SEED)
                if (settings := cell.labels | {"seed": 0}) != last_checked:
                    sources, last_checked = self._check(cell), settings
            except SsoError as error:
                error.args = (f"in the cell with {cell}: {error.args[0]}", *error.args[1:])
                if isinstance(error, BackendError):
                    error.cause = error.args[0]
                raise
            if not self.ledger.expect(cell.position, cell.key, cell.runs, sources):
                raise SettingError(
                    f"the study has the cell with {cell} twice; give like-named levels a label"
                )
        self.check_journals(folders)

    def check_journals(self, folders: Sequence[Folder]) -> None:
        for folder in folders:
            self.ledger.catch_up(folder.journals())
        place = " or ".join(str(folder.path) for folder in folders)
        check_unchanged(self.study, self.seed, self.ledger, place)

    def cells(self) -> Iterator[Cell]:
        return self.study.cells(self.seed)

    def standings(self, own: bool = False) -> Iterator[tuple[Cell, Standing]]:
        for cell in self.cells():
            if not (own and self.shard) or self.shard.takes(cell.position):
                yield cell, self.ledger.standing(cell.key, cell.runs)

    def pending(self) -> Iterator[tuple[Cell, range]]:
        """Cells that failed before come last, so that they cannot hold up the others."""
        retried = self.ledger.query("select 1 from lines where failed limit 1").fetchone()
        last_line = self.ledger.query("select max(rowid) from lines").fetchone()[0]
        failed_before = "select 1 from lines where key = ? and failed and rowid <= ?"
        for retrying in (False, True) if retried else (False,):
            for cell, standing in self.standings(own=True):
                failed = (
                    retried and self.ledger.query(failed_before, cell.key, last_line).fetchone()
                )
                if bool(failed) == retrying:
                    yield from zip(itertools.repeat(cell), standing.missing)

    def order_for(self, cell: Cell, runs: range) -> Order:
        call, key = self._calls.call_of(cell), cell.key
        call.keywords.update(first_run=runs.start, runs=len(runs))
        fields = {"cell": key, "settings": cell.labels, "first_run": runs.start, "runs": len(runs)}
        fields |= {"kernels": self.kernels, "sources": self.ledger.expected_sources(key)}
        if call.keywords.pop("checkpoint", None) and self.folder:
            name = short_digest(key, runs, self.kernels, fields["sources"])
            call.keywords["checkpoint"] = self.folder.checkpoint_for(name)
        return Order(call, fields, self.engines)

    def _draw_seed(self) -> int | None:
        """For cells with none. It is drawn once, and the journal then has it."""
        if all(branch.levels["seed"][0].value is not None for branch in self.study.branches()):
            return None
        if self.shard:
            raise SettingError("shards must agree on their seed; set seed in the study")
        return choose_seed(None, self.ledger.drawn_seed)

    def _check(self, cell: Cell) -> dict[str, str]:
        call = self._calls.call_of(cell)
        check_call(call, self._hardware_for(call))
        if call.get("checkpoint") and self._remote:
            raise SettingError(
                "a cluster's workers cannot reach the folder; leave checkpoint unset"
            )
        self.may_use_gpu |= call.may_use_gpu
        self.sources |= (sources := source_digests(call))
        return sources

    def _hardware_for(self, call: Call) -> Hardware | None:
        """That "auto" would take, unless it is a cluster's."""
        if self._remote or not call.may_use_gpu:
            return None
        if not isinstance(backend := call.get("backend"), str):
            return getattr(backend, "hardware", None)
        if backend == "cuda" and not self.cards:
            find_driver()  # it says why
        return self.cards[0].hardware if self.cards else Hardware(1, usable_threads())


def _count_runs(study: Study) -> int:
    total = 0
    for branch in study.branches():
        runs = branch.levels["runs"][0].value if "runs" in branch.levels else 1
        total += branch.size * whole_number("runs", runs, 1)
    if total > MOST_RUNS:
        raise SizeError(f"a study may have {MOST_RUNS:,} runs in all, and this has {total:,}")
    return total
