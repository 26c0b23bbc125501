"""`sweep`: from a study to a folder of results."""

import os
import re
import signal
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from sso.checks import flag, whole_number
from sso.driver import Terminated, raise_terminated
from sso.errors import SettingError, SettingTypeError, StudyError
from sso.study.sweep.estimate import estimate_seconds
from sso.study.sweep.folder import REPORT, RESULTS, Folder, Shard
from sso.study.sweep.outcome import SweepResult
from sso.study.sweep.plan import Plan
from sso.study.sweep.running import compute, publish
from sso.study.sweep.study import Study
from sso.study.sweep.workers import (
    MOST_WORKERS,
    import_distributed,
)

PathLike = str | os.PathLike[str]


def sweep(
    study: Study | Mapping[str, Any] | PathLike,
    out: PathLike | None = None,
    *,
    workers: int | None = None,
    scheduler: Any = None,
    shard: str | tuple[int, int] | None = None,
    merge: Sequence[PathLike] = (),
    dry_run: bool = False,
    report: bool = True,
    progress: bool = False,
) -> SweepResult:
    """Runs those cells of a study that the folder lacks, and writes its results and report.

    Args:
        study: A `Study`, its keywords, or the path of a TOML file.
        out: The folder. Only a dry run can do without.
        workers: Processes of a local Dask cluster, at most one for each GPU if there are any.
        scheduler: The address of your Dask cluster, or a `Client` of it.
        shard: "I/N" takes every N-th cell. I may count from 0 or from 1.
        merge: The folders of shards that wrote elsewhere, whose cells are copied in first.
        dry_run: Whether only to check, count and estimate the time.
        report: Whether to write the report, once no cell is pending.
        progress: Whether a terminal gets a bar.

    Ctrl-C and SIGTERM write the results so far, and then raise KeyboardInterrupt.
    """
    started, study = time.perf_counter(), _as_study(study)
    dry_run, report = flag("dry_run", dry_run), flag("report", report)
    if workers is not None and scheduler is not None:
        raise SettingError("give workers or a scheduler, and not both")
    if workers is not None:
        workers = whole_number("workers", workers, 1, MOST_WORKERS)
    if workers or scheduler is not None:
        import_distributed()
    if out is None and not dry_run:
        raise SettingError("a sweep needs a folder to write; name one as out (--out DIR)")
    folder = None if out is None else Folder(out)
    others = [Folder(path) for path in ([merge] if isinstance(merge, str | os.PathLike) else merge)]
    for other in others:
        other.require_study()
    if folder:
        folder.check()
        others = [other for other in others if other.path.resolve() != folder.path.resolve()]

    with ExitStack() as stack:
        stack.enter_context(_hearing_sigterm())
        stack.enter_context(_explaining_the_index())
        plan = Plan(study, folder, _as_shard(shard), remote=scheduler is not None)
        stack.callback(plan.ledger.close)
        plan.check(others)
        result = SweepResult(cells=len(study), runs=plan.runs, dry_run=dry_run)
        if dry_run or folder is None:
            count = sum(1 for _ in plan.pending())
            return SweepResult(
                result, pending=count, estimated_seconds=estimate_seconds(plan, count)
            )

        stack.enter_context(folder.held(plan.shard))
        for journal in (journal for other in others for journal in other.journals()):
            folder.take_in(journal)
        plan.check_journals([folder])  # another sweep may have ended since
        try:
            computed = compute(plan, folder, workers, scheduler, progress)
        except KeyboardInterrupt:
            publish(plan, folder, report=False)
            raise
        tally, has_report = publish(plan, folder, report)
    result |= {name: tally.cells[name] for name in ("finished", "failed", "pending")}
    result.update(computed=computed, statuses=dict(tally.runs), first_error=tally.first_error)
    result.results = str(folder.path / RESULTS)
    result.report = str(folder.path / REPORT) if has_report else None
    result.seconds = time.perf_counter() - started
    return result


def _as_study(study: Any) -> Study:
    if isinstance(study, Study):
        return study
    if isinstance(study, Mapping):
        return Study(**study)
    if isinstance(study, str | os.PathLike):
        return Study.load(study)
    raise SettingTypeError(f"a study is a Study, a dict or the path of a file, not {study!r:.80}")


def _as_shard(shard: Any) -> Shard | None:
    if shard is None:
        return None
    text = "/".join(map(str, shard)) if isinstance(shard, tuple | list) else str(shard)
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not found or not int(found[1]) <= int(found[2]) > 0:
        raise SettingError(
            f"write shard as I/N, with I from 1 to N or from 0 to N - 1, not {text!r}"
        )
    return Shard(int(found[1]) % int(found[2]), int(found[2]))


@contextmanager
def _hearing_sigterm() -> Iterator[None]:
    """A program's own handler is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL):
        yield
        return
    signal.signal(signal.SIGTERM, raise_terminated)
    try:
        yield
    except KeyboardInterrupt:
        # A call that it ends looks the same as after Ctrl-C.
        if signal.getsignal(signal.SIGTERM) is not raise_terminated:
            raise Terminated from None
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def _explaining_the_index() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StudyError(
            f"cannot write the study's temporary index: {error}. Finished cells are kept; make "
            "room in TMPDIR, and the same command goes on"
        ) from None
