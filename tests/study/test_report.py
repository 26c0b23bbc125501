import os

import pytest

from sso.study.claims import Claim
from sso.study.report import Report, Section
from sso.study.tables import Column, Table

SECTION = Section(
    "First",
    ["Text.", Table("one", "One", [Column("a", "d")], [[1]])],
    [Claim("It is so.", "Look.", True)],
)


def report(path, label=""):
    return Report(path, "Title", "Preface.", {"Command": "run *"}, label)


@pytest.mark.parametrize(
    ("holds", "changes", "verdict", "change"),
    [
        (True, {"a": True}, "reproduced", None),
        (False, {"a": False, "b": True, "c": True}, "reproduced under a stated change", "b"),
        (False, {"a": False}, "not reproduced", None),
        (None, {"a": True}, "not measured", None),
    ],
)
def test_verdicts(holds, changes, verdict, change):
    claim = Claim("", "", holds, "", changes)
    assert (claim.verdict, claim.change) == (verdict, change)


def test_a_report_is_readable_after_every_section(tmp_path):
    written = report(tmp_path / "new" / "report.md", "quick")
    written.add(SECTION, still_to_come=1)
    assert "Incomplete: 1 of 2" in written.path.read_text()
    assert "One (quick)" in (tmp_path / "new" / "tables" / "one.tex").read_text()
    written.add(Section("Second", []), still_to_come=0)
    text = written.path.read_text()
    assert "Incomplete" not in text
    assert "| It is so. | reproduced |" in text


def test_a_full_disk_leaves_the_last_report(tmp_path, monkeypatch):
    written = report(tmp_path / "report.md")
    written.add(SECTION, still_to_come=1)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full_disk)
    with pytest.raises(ValueError, match="No space left"):
        written.add(SECTION, still_to_come=0)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_what_may_replace_what(tmp_path):
    (tmp_path / "notes.md").write_text("# My own notes")
    for label in ("quick", "quick", "", ""):
        report(tmp_path / "report.md", label).add(SECTION, 0)
    for name, label in [("report.md", "quick"), ("part.md", "quick"), ("notes.md", "")]:
        with pytest.raises(ValueError, match="choose another folder"):
            report(tmp_path / name, label)
