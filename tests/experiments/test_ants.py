import re

import pytest

import sso
from experiments.ants.command import random_knapsack
from tests.experiments.test_paper import read_csv
from tests.support.common import ROOT, run_python


@pytest.mark.lightly_optimised
@pytest.mark.long
def test_the_quick_run(backend, tmp_path):
    sso.save(random_knapsack(12, 3), tmp_path / "mknapcb1.txt")
    (tmp_path / "mknapcb1.txt").write_text(
        "21\n" + 21 * (tmp_path / "mknapcb1.txt").read_text()[2:]
    )
    (tmp_path / "best_known.csv").write_text("name,value\n5.100-03,1e9\nabsent,1\n")
    flags = ["--quick", "--out", tmp_path, "--data", tmp_path, "--backend", backend.name]
    done = run_python("-m", "experiments.ants", *flags, cwd=ROOT)
    assert (done.returncode, done.stderr) == (0, "")
    assert len(re.findall(r"(?m)^## ", (tmp_path / "report.md").read_text())) == 7
    assert len(read_csv(tmp_path / "tables/knapsacks.csv")) == 3
    (family,) = read_csv(tmp_path / "tables/families.csv")
    assert (family["Which"], family["At the best known"]) == ("5.100-03", "0")
    for row in read_csv(tmp_path / "tables/speedup.csv"):
        assert float(row["One core, s"]) > 0
        assert (row["GPU, s"] == "not measured") == (backend.name == "cpu")
