"""What only a GPU can show."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sso
from sso.runtime.choose import choose_backend
from tests.support.common import ROOT, assert_same_bits, python_environment, run_script

pytestmark = pytest.mark.gpu


def test_importing_makes_no_context():
    script = """
import ctypes, sso
cuda, flags, active = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint(), ctypes.c_int(-1)
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxGetState(0, ctypes.byref(flags), ctypes.byref(active))
print(active.value)
"""
    assert run_script(script) == "0\n"


def test_the_context_is_shared_with_cupy():
    pytest.importorskip("cupy")
    script = """
import cupy, sso
ones = cupy.ones(5)
sso.minimize("sphere", dim=4, backend="cuda")
print(float(ones.sum()), sso.minimize("sphere", dim=4, backend="cuda").success)
"""
    assert run_script(script) == "5.0 True\n"


def test_a_forked_child_is_told_to_spawn():
    script = """
import multiprocessing, warnings, sso
warnings.simplefilter("ignore", DeprecationWarning)
def attempt(_):
    try:
        return sso.minimize("sphere", dim=4, backend="cuda").success
    except sso.BackendError as error:
        return error.fix
attempt(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(attempt, [0]))
"""
    assert "spawn" in run_script(script)


def test_large_buffers_are_given_back():
    backend = choose_backend("cuda")
    with backend.active():
        pop = backend.free_memory() // 3 // (8 * 4096)
    for _ in range(4):
        assert sso.minimize(
            "sphere", dim=4096, algorithm=sso.SSO(pop), generations=0, backend=backend
        ).success


def test_indices_hold_past_two_to_the_31_elements():
    hardware = choose_backend("cuda").hardware
    # In the ahead form, a run's 16 KiB for each particle must fit in the GPU's shared memory.
    pop = 1024 if hardware.processors * hardware.shared_bytes > 24 * 2**20 else 64
    runs = 1100 * 1024 // pop
    settings = {"dim": 2048, "algorithm": sso.SSO(pop), "generations": 2, "seed": 1}
    last = sso.minimize("sphere", **settings, first_run=runs - 1, backend="cpu")
    for form in ("ahead", "sweeping", "streaming", "staged"):
        try:
            batch = sso.minimize("sphere", **settings, runs=runs, backend="cuda", form=form)
        except sso.SizeError:
            pytest.skip("the GPU has too little memory")
        assert_same_bits({"run_x": batch.run_x[-1:]}, last, ["run_x"])


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize(
    ("module", "jobs"),
    [("sanitized", 53), ("sanitized_search", 12), ("sanitized_ants", 7), ("sanitized_stages", 4)],
)
def test_under_compute_sanitizer(tool, module, jobs):
    beside_nvcc = Path(choose_backend("cuda").toolkit.nvcc).parent
    sanitizer = shutil.which("compute-sanitizer", path=beside_nvcc) or shutil.which(
        "compute-sanitizer"
    )
    if sanitizer is None:
        pytest.skip("compute-sanitizer is not installed")
    command = [
        sanitizer,
        "--tool",
        tool,
        "--error-exitcode",
        "9",
        sys.executable,
        "-m",
        f"tests.support.{module}",
    ]
    done = subprocess.run(
        command, cwd=ROOT, env=python_environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"{jobs} jobs agreed" in done.stdout
