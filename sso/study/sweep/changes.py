"""Refuses to add to a folder whose finished cells this study would not give."""

from collections.abc import Iterator
from typing import NoReturn

from sso.errors import StudyError
from sso.study.sweep.cells import Branch
from sso.study.sweep.fingerprints import changed_file, engine_digests
from sso.study.sweep.keywords import HEADS, OF_BOOKKEEPING
from sso.study.sweep.ledger import Ledger
from sso.study.sweep.levels import Label, as_text, canonical
from sso.study.sweep.study import Study

_MOST_LEVELS_NAMED = 6


def check_unchanged(study: Study, seed: int | None, ledger: Ledger, place: str) -> None:
    """The ledger has the study's cells. Cells that only failed bind nothing."""

    def refuse(cause: str) -> NoReturn:
        raise StudyError(
            f"{place} holds results that this study would not give: {cause}. Undo that, or choose "
            "another folder. Levels and runs may be added"
        )

    if line := ledger.first_finished("position is null"):
        differences = (list(_differences(line["settings"], each)) for each in study.branches(seed))
        nearest = min(
            differences, key=lambda found: (sum(n in HEADS for n, _ in found), len(found))
        )
        refuse(", and ".join(words for _, words in nearest))
    if line := ledger.first_finished("lines.stop > cells.stop"):
        (first, stop), had = _runs_of(line["cell"], ledger), line["first_run"] + line["runs"]
        refuse(f"runs was at least {had - first}, and is now {stop - first}")

    now = engine_digests(study.subject)
    for (kernels,) in ledger.query(
        "select distinct kernels from lines where not failed"
    ).fetchall():
        opening = ledger.openings.get(kernels)
        if opening and (name := changed_file(opening["files"], now)):
            refuse(f"the kernel {name} has changed since cuda-sso {opening['cuda-sso']} ran it")
        if not opening:
            refuse("the kernels have changed")
    if line := ledger.first_finished("lines.sources != cells.sources"):
        refuse(changed_source(line["sources"], ledger.expected_sources(line["cell"])))


def changed_source(then: dict[str, str], now: dict[str, str]) -> str:
    return f"the {changed_file(then, now) or changed_file(now, then)} has changed"


def _runs_of(key: str, ledger: Ledger) -> tuple[int, int]:
    first, stop = ledger.query("select first, stop from cells where key = ?", key).fetchone()
    return first, stop


def _differences(stored: dict[str, Label], branch: Branch) -> Iterator[tuple[str, str]]:
    for name in dict.fromkeys([*stored, *branch.levels]):
        default = branch.defaults.get(name)
        then = canonical(stored.get(name, default))
        now = [level.label for level in branch.levels.get(name, ())] or [default]
        if name not in OF_BOOKKEEPING and then not in map(canonical, now):
            shown = ", ".join(map(as_text, now[:_MOST_LEVELS_NAMED]))
            more = ", ..." if len(now) > _MOST_LEVELS_NAMED else ""
            is_now = "no longer there" if name in HEADS else f"now {shown}{more}"
            yield name, f"{name} was {as_text(then)}, and is {is_now}"
