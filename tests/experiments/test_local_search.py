import re

import pytest

import sso
from tests.experiments.test_paper import read_csv
from tests.support.common import ROOT, run_python
from tests.support.problems import example


@pytest.mark.lightly_optimised
@pytest.mark.long
def test_the_quick_run(backend, tmp_path):
    sso.save(example("qap"), tmp_path / "small.dat")
    sso.save_solution(example("qap"), range(11), tmp_path / "small.sln")
    flags = ["--quick", "--out", tmp_path, "--data", tmp_path, "--backend", backend.name]
    done = run_python("-m", "experiments.local_search", *flags, cwd=ROOT)
    assert (done.returncode, done.stderr) == (0, "")
    assert len(re.findall(r"(?m)^## ", (tmp_path / "report.md").read_text())) == 8
    (rates,) = read_csv(tmp_path / "tables/rates.csv")
    assert float(rates["All cores"]) > 0
    assert (rates["GPU"] == "not measured") == (backend.name == "cpu")
    (family,) = read_csv(tmp_path / "tables/families.csv")
    assert family["Problem"] == "small"
    (cell,) = read_csv(tmp_path / "tables/perceptron.csv")
    assert float(cell["Mean iterations"]) == 20
