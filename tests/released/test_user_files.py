"""The .cu files that release b3a38f9 accepted still compile, and give the same bits.

They may use any name that the template put before them, and define any word that it left free.
"""

import subprocess

import pytest

import sso
from sso.cli.main import main
from sso.runtime.toolkit import find_toolkit
from tests.released import minimize_cases as cases
from tests.support.backends import quick_cpu
from tests.support.common import GPU_FORMS

USERS_FILES = ("all_names", "common_words_rule", "common_words_objective", "all_names_no_peers")


@pytest.mark.parametrize("engine", ["fused", "staged"])
@pytest.mark.parametrize(
    "name",
    [*USERS_FILES[:2], *(pytest.param(name, marks=pytest.mark.slow) for name in USERS_FILES[2:])],
)
def test_on_the_cpu(name, engine):
    result = cases.run(name, backend=quick_cpu(), engine=engine)
    assert cases.bits_of(result) == cases.released()[name]


@pytest.mark.parametrize("name", ["all_names_no_peers", "common_words_rule"])
@pytest.mark.parametrize("form", [*GPU_FORMS, "shared", "global"])
@pytest.mark.one_in(17)
def test_in_every_gpu_form(name, form, lane_backends):
    result = cases.run(name, backend=lane_backends[0], form=form)
    assert cases.bits_of(result) == cases.released()[name]


def test_the_macros_of_an_objective_in_a_string_end_with_it():
    source = """
        #define WIDTH 3
        #define WHOLE_WARP 2
        DEVICE real term(real x, int i, int dim) { return WIDTH + WHOLE_WARP; }
        DEVICE real finish(real sum, int dim) { return sum; }
    """
    assert sso.minimize(source, [(0, 1)] * 4, generations=1, backend=quick_cpu()).fun == 20


@pytest.mark.nvcc
@pytest.mark.parametrize(
    ("objective", "rule"),
    [
        ("all_names_objective.cu", "common_words_rule.cu"),
        ("common_words_objective.cu", "all_names_rule.cu"),
    ],
)
@pytest.mark.parametrize("form", [*GPU_FORMS, "shared", "global"])
@pytest.mark.one_in(17)
def test_nvcc_compiles_them_in_every_form(objective, rule, form, tmp_path, capsys):
    flags = ["--algorithm", str(cases.FOLDER / rule), "--dim", "6", "--form", form]
    if rule == "all_names_rule.cu" and form == "resident":
        flags += ["--set", "NEIGHBOURS=0"]
    assert main(["render", str(cases.FOLDER / objective), *flags]) == 0
    source, toolkit = tmp_path / "kernels.cu", find_toolkit()
    source.write_text(capsys.readouterr().out)
    command = [toolkit.nvcc, *toolkit.flags, "-arch=sm_90", "-ptx", source]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
