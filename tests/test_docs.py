"""The examples and tutorials in the documentation run, and its links lead somewhere."""

import re
import shlex

import pytest

import sso
from sso.cli.main import main
from sso.continuous.foreign_keywords import IN_PLACE_OF_SCIPYS
from tests.support.common import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def follow(page, folder):
    """Saves each C++ block under the name before it, and runs the Python and `sso` commands."""
    names = {"__name__": __name__}
    for block in re.finditer(r"```(\w+)\n(.*?)```", text_of(page), re.DOTALL):
        language, code = block.groups()
        if language == "cpp":
            name = re.findall(r"as\s+`[\w/]*?(\w+\.cu)`", text_of(page)[: block.start()])[-1]
            (folder / name).write_text(code)
        elif language == "python":
            exec(code, names)
        elif code.startswith("sso "):
            assert main(shlex.split(code.replace("\\\n", ""))[1:]) == 0


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in text_of(page)], ids=lambda page: page.stem
)
@pytest.mark.lightly_optimised
def test_a_page_can_be_followed(page, tmp_path, monkeypatch, capsys, small_calibrations):
    if "to_frame" in text_of(page):
        pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)
    follow(page, tmp_path)
    assert capsys.readouterr().out or "assert" in text_of(page)


def test_the_example_objective_reaches_its_stated_optimum(backend):
    source = re.search(r"```cpp\n(.*?)```", text_of(ROOT / "docs/kernels.md"), re.DOTALL)[1]
    x, value = sso.optimum(source, dim=2)
    result = sso.minimize(source, dim=2, seed=1, backend=backend)
    assert result.fun == pytest.approx(value, abs=1e-3)
    assert result.x == pytest.approx(x, abs=1e-2)


def test_the_table_has_each_keyword_of_scipys_that_is_refused():
    for keyword in IN_PLACE_OF_SCIPYS:
        assert f"`{keyword}`" in text_of(ROOT / "docs/problems.md")


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
            file = page.parent / target if target else page
            assert file.is_file(), f"{page.name}: {target}"
            headings = re.findall(r"(?m)^#+ (.*)", text_of(file)) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not anchor or anchor in slugs, f"{page.name}: {target}#{anchor}"
