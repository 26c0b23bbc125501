"""Computes what a plan lacks, and publishes the results as they come."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from sso.files import save
from sso.study.python_files import modules_beside
from sso.study.sweep.folder import REPORT, Folder
from sso.study.sweep.journal import Journal
from sso.study.sweep.local import run_here
from sso.study.sweep.orders import Order, forget_checkpoint
from sso.study.sweep.plan import Plan
from sso.study.sweep.results import Tally, write_results
from sso.study.sweep.workers import (
    import_distributed,
    joined_cluster,
    local_cluster,
    worker_environments,
)

_LEAST_SECONDS_BETWEEN_RESULTS = 2
_SHARE_FOR_RESULTS = 0.05  # of the time, while the sweep runs
_OUTDATED = "# Study\n\nIt has changed. The next sweep to end reports again.\n"


def compute(plan: Plan, folder: Folder, workers: int | None, scheduler: Any, progress: bool) -> int:
    """Gives the number of orders."""
    count = sum(1 for _ in plan.pending())
    if count == 0:
        return 0
    from tqdm import tqdm

    if (folder.path / REPORT).exists():
        save(folder.path / REPORT, _OUTDATED)
    shown = progress and sys.stderr is not None and sys.stderr.isatty()
    due = time.monotonic() + _LEAST_SECONDS_BETWEEN_RESULTS
    with (
        closing(Journal(folder.journal_for(plan.shard), plan.opening)) as journal,
        _lines(plan, workers and min(workers, count), scheduler) as lines,
    ):
        for order, line in tqdm(lines, total=count, unit=" cells", leave=False) if shown else lines:
            journal.append(line)
            forget_checkpoint(order, line)
            if (now := time.monotonic()) >= due:
                publish(plan, folder, report=False)
                pause = (time.monotonic() - now) / _SHARE_FOR_RESULTS
                due = now + max(_LEAST_SECONDS_BETWEEN_RESULTS, pause)
    return count


@contextmanager
def _lines(
    plan: Plan, workers: int | None, scheduler: Any
) -> Iterator[Iterator[tuple[Order, bytes]]]:
    orders = (plan.order_for(cell, runs) for cell, runs in plan.pending())
    with ExitStack() as stack:
        if not workers and scheduler is None:
            yield stack.enter_context(closing(run_here(orders)))
            return
        from sso.study.sweep.cluster import run_on
        from sso.study.sweep.parcels import sent_whole

        if workers:
            cards = len(plan.cards) if plan.may_use_gpu else 0
            scheduler = stack.enter_context(local_cluster(worker_environments(workers, cards)))
        elif not isinstance(scheduler, import_distributed().Client):
            scheduler = stack.enter_context(joined_cluster(scheduler))
        files = plan.study.python_files.values()
        stack.enter_context(sent_whole(each for file in files for each in modules_beside(file)))
        yield run_on(scheduler, orders)


def publish(plan: Plan, folder: Folder, report: bool) -> tuple[Tally, bool]:
    """From the journals of all shards."""
    with folder.writing_results():
        plan.check_journals([folder])
        tally = write_results(plan, folder)
        if report and not tally.cells["pending"]:
            # SciPy takes a second to import.
            from sso.study.sweep.report.writing import write_report

            write_report(plan, folder, tally)
            return tally, True
    return tally, False
