"""Every GPU form compiles without a warning. This needs nvcc, but no card."""

import subprocess

import pytest

import sso
from experiments.floors import PHILOX_RATE
from experiments.paper.machine import PEAK_KERNEL
from experiments.paper.variants import GENERATORS, LAYOUTS
from sso.continuous.engines.choose import check_wishes
from sso.continuous.job import make_job
from sso.continuous.problem import make_problem
from sso.runtime.backend import Hardware
from sso.runtime.probe import PROBE
from sso.runtime.render import render
from sso.runtime.toolkit import find_toolkit
from tests.support.common import GPU_FORMS, Ring, write_objective
from tests.support.formulas import FORMULAS

pytestmark = pytest.mark.nvcc


def recipe(objective, form, algorithm=None, dtype="float32", bounds=None, shift=None, lanes=None):
    problem = make_problem(objective, bounds, 50, dtype, shift)
    wishes = check_wishes("auto", form, lanes, None)
    return make_job(
        problem, algorithm or sso.SSO(), Hardware(32, 80, 64 * 1024, cooperative=True), wishes
    ).recipe


def nvcc(folder, recipe, *flags):
    toolkit, source = find_toolkit(), folder / "kernels.cu"
    source.write_text(render(recipe).text)
    command = [toolkit.nvcc, *toolkit.flags, *flags, "-Werror=all-warnings", "-cubin", source]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
@pytest.mark.parametrize("form", GPU_FORMS)
def test_every_form(tmp_path, form, architecture):
    assert nvcc(tmp_path, recipe("rosenbrock", form), f"-arch={architecture}") == (0, "")


@pytest.mark.parametrize("objective", ["ackley", "schwefel-1.2"])
@pytest.mark.parametrize("form", GPU_FORMS)
def test_every_form_with_every_option(tmp_path, form, objective):
    bounds = [(-1, 1 + index) for index in range(50)]
    options = recipe(objective, form, Ring(pop=30), "float64", bounds, shift=1)
    assert nvcc(tmp_path, options, "-arch=sm_80", "-DWITHOUT_CURAND") == (0, "")


@pytest.mark.parametrize("objective", FORMULAS)
def test_every_objective(tmp_path, objective):
    assert nvcc(tmp_path, recipe(objective, "streaming", sso.SSO(cg=1)), "-arch=sm_90") == (0, "")


@pytest.mark.parametrize("plain", [PROBE, PEAK_KERNEL, PHILOX_RATE, LAYOUTS, GENERATORS])
def test_kernels_outside_the_engines(tmp_path, plain):
    if plain is GENERATORS and not find_toolkit().has_curand():
        pytest.skip("cuRAND's headers are missing")
    assert nvcc(tmp_path, plain, "-arch=sm_90") == (0, "")


def test_an_error_names_the_kernel_file_and_line(tmp_path):
    broken = write_objective(tmp_path, "x * nonsense")
    status, said = nvcc(tmp_path, recipe(broken, "streaming"), "-arch=sm_90")
    assert status != 0
    assert f"{broken}(2): error" in said
