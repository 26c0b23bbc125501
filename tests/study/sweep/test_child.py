"""A function that kills its process fails only its cell, and one that must stay here does."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import warnings

import numpy as np
import psutil
import pytest

import sso
from tests.support.common import ROOT, write_objective
from tests.support.studies import TINY, quickly, rows_of, write_study

pytestmark = pytest.mark.lightly_optimised

BOX = TINY | {"bounds": [-1, 1], "seed": 1, "runs": 1}
CALLS = 8 * 7

DEATHS = """
import ctypes, os, signal, sys
libc, calls = ctypes.CDLL(None), 0  # which cannot be pickled

def segfault(x): return libc.strlen(None)
def killed(x): os.kill(os.getpid(), signal.SIGKILL)
def leaves(x): sys.exit(4)
def late(x):
    global calls
    calls += 1
    return os._exit(0) if calls == 30 else 0.0
def good(x): return libc.abs(-7)
"""


def errors_in(folder):
    return [row["error"] for row in rows_of(folder)]


@pytest.mark.long
def test_each_death_of_a_files_function_is_named(tmp_path):
    (tmp_path / "cost.py").write_text(DEATHS)
    names = [f"cost.py:{name}" for name in ("segfault", "killed", "leaves", "late", "good")]
    quickly(write_study(tmp_path, BOX | {"objective": names}), tmp_path / "out")
    assert errors_in(tmp_path / "out") == [
        "the process that ran it crashed: it was killed by SIGSEGV",
        "the process that ran it crashed: it was killed by SIGKILL",
        "SystemExit: it called sys.exit(4)",
        "the process that ran it crashed: it exited with status 0",
        "",
    ]
    assert rows_of(tmp_path / "out")[-1]["fun"] == "7.0"


def test_a_closure_runs_apart_as_it_would_here(tmp_path, capsys):
    status, sweeps_process = 3, os.getpid()

    def noisy(x):
        if len(x) == 2 and os.getpid() != sweeps_process:
            os._exit(status)
        print("called")
        warnings.warn("careful", UserWarning, stacklevel=1)
        return np.random.normal()  # noqa: NPY002

    np.random.seed(5)  # noqa: NPY002
    with pytest.warns(UserWarning, match="careful"):
        quickly(BOX | {"objective": noisy, "dim": [2, 3]}, tmp_path)
    assert errors_in(tmp_path) == ["the process that ran it crashed: it exited with status 3", ""]
    *drawn, following = np.random.RandomState(5).normal(size=CALLS + 1)
    assert float(rows_of(tmp_path)[1]["fun"]) == min(drawn)
    assert np.random.normal() == following  # noqa: NPY002
    assert capsys.readouterr().out == "called\n" * CALLS


@pytest.mark.long
@pytest.mark.parametrize("checkpoint", [False, True])
def test_the_caller_sees_each_side_effect_once(checkpoint, tmp_path):
    calls = []
    study = BOX | {"objective": lambda x: calls.append(x) or 0.0, "checkpoint": checkpoint}
    assert quickly(study | {"seed": [1, 2]}, tmp_path).finished == 2
    assert len(calls) == 2 * CALLS


class MuteError(BaseException):
    def __str__(self):
        raise TypeError


@pytest.mark.parametrize("held", [threading.Lock(), ctypes.c_int(1)], ids=["lock", "ctypes"])
def test_what_cannot_be_copied_runs_here_and_any_exception_keeps_its_text(held, tmp_path):
    def raises(x):
        raise MuteError(f"in {os.getpid()} with {type(held).__name__} \udcff")

    quickly(BOX | {"objective": raises}, tmp_path)
    assert errors_in(tmp_path) == [
        rf"MuteError: in {os.getpid()} with {type(held).__name__} \udcff"
    ]


def test_a_file_that_exits_is_refused(tmp_path):
    (tmp_path / "cost.py").write_text("raise SystemExit('usage: cost FILE')")
    with pytest.raises(sso.SettingError, match="does not run: SystemExit: usage"):
        sso.Study(tmp_path, objective="cost.py:f")


@pytest.mark.long
def test_no_process_outlasts_a_killed_sweep(tmp_path):
    (tmp_path / "cost.py").write_text(
        "import ctypes, subprocess\n"
        "def f(x):\n"
        "    print(subprocess.Popen(['sleep', '600']).pid)\n"
        "    while True:\n"
        "        ctypes.PyDLL(None).sleep(600)  # it holds the GIL\n"
    )
    study = write_study(tmp_path, BOX | {"objective": "cost.py:f"})
    command = [sys.executable, "-m", "sso", "sweep", study, "--out", tmp_path / "out"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as sweep:
        sleeper = int(sweep.stdout.readline())  # so new a process may have no command line yet
        family = psutil.Process(sweep.pid).children(recursive=True)
        sweep.send_signal(signal.SIGKILL)
        assert sleeper in [each.pid for each in family]
    for _ in range(300):
        if not (family := [each for each in psutil.wait_procs(family, 0.1)[1] if lives(each)]):
            break
    assert not family


def lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.gpu
def test_cells_after_an_illegal_access_run_in_a_new_process(tmp_path):
    write_objective(tmp_path, "dim == 2 ? *(volatile real*)8 : x * x")
    study = TINY | {"objective": ["mine.cu", "sphere"], "dim": [2, 3], "seed": 1, "runs": 1}
    quickly(write_study(tmp_path, study | {"backend": "cuda"}), tmp_path / "out")
    assert [row["status"] for row in rows_of(tmp_path / "out")] == ["failed", "ok", "ok", "ok"]
