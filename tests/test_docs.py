"""The examples in the documentation run, and its links lead somewhere."""

import re

import pytest

import sso
from tests.support.common import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


OBJECTIVE, RULE = blocks(ROOT / "docs" / "kernels.md", "cpp")
EXAMPLES = {
    f"{page.stem}-{n}": code for page in PAGES for n, code in enumerate(blocks(page, "python"))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_python_example_runs(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "midpoint.cu").write_text(RULE)
    exec(EXAMPLES[name], {"__name__": __name__})
    assert capsys.readouterr().out or "assert" in EXAMPLES[name]


def test_the_example_objective_reaches_its_stated_optimum(backend, tmp_path):
    (tmp_path / "styblinski.cu").write_text(OBJECTIVE)
    x, value = sso.optimum(tmp_path / "styblinski.cu", dim=2)
    result = sso.minimize(tmp_path / "styblinski.cu", dim=2, seed=1, backend=backend)
    assert result.fun == pytest.approx(value, abs=1e-3)
    assert result.x == pytest.approx(x, abs=1e-2)


def test_links_lead_to_files():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).is_file(), f"{page.name}: {target}"
