"""What a call does to its process: Ctrl-C, threads, forks, leaks and side effects."""

import gc
import os
import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import sso
from sso.continuous.swarm import Swarm
from sso.driver import Pace
from tests.support.common import assert_same_bits, run_script

pytestmark = pytest.mark.usefixtures("usual_ctrl_c")

SETTINGS = {"dim": 4, "algorithm": sso.SSO(pop=20), "runs": 2, "seed": 1}


def press_ctrl_c_in_a_launch(monkeypatch, presses=1):
    launch = Swarm._launch

    def interrupted(self, one):
        if one.generation <= 3 <= one.last_generation:
            monkeypatch.setattr(Swarm, "_launch", launch)
            for _ in range(presses):
                signal.raise_signal(signal.SIGINT)
        launch(self, one)

    monkeypatch.setattr(Swarm, "_launch", interrupted)


def test_ctrl_c_keeps_the_best_so_far(every_form, monkeypatch):
    press_ctrl_c_in_a_launch(monkeypatch)
    stopped = sso.minimize("sphere", **SETTINGS, generations=10**9, **every_form)
    assert (stopped.interrupted, stopped.success) == (True, False)
    assert "Interrupted" in stopped.message
    assert 3 <= stopped.nit < 10**9
    whole = sso.minimize("sphere", **SETTINGS, generations=stopped.nit, **every_form)
    assert_same_bits(stopped, whole, ("run_x", "run_fun", "history", "nfev"))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_second_ctrl_c_raises(backend, monkeypatch):
    press_ctrl_c_in_a_launch(monkeypatch, presses=2)
    with pytest.raises(KeyboardInterrupt):
        sso.minimize("sphere", **SETTINGS, backend=backend)
    assert sso.minimize("sphere", **SETTINGS, backend=backend).success


def test_a_programs_own_handler_is_left_alone(monkeypatch):
    heard = []
    signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    press_ctrl_c_in_a_launch(monkeypatch)
    assert sso.minimize("sphere", **SETTINGS).success
    assert heard


def test_launches_grow_to_a_slice_and_shrink_when_steps_slow_down():
    pace = Pace()
    for seconds_a_step, expected in [(1e-5, 8000), (1e-2, 8), (5.0, 1)]:
        for _ in range(4):
            pace.observe(pace.steps, pace.steps * seconds_a_step)
        assert pace.steps == pytest.approx(expected, abs=1)


@pytest.mark.filterwarnings("error")
def test_calls_from_several_threads(backend):
    def call(seed):
        return sso.minimize("sphere", dim=4 + seed % 3, generations=200, seed=seed, backend=backend)

    with ThreadPoolExecutor(4) as pool:
        for seed, result in enumerate(pool.map(call, range(40))):
            assert_same_bits(result, call(seed))


def test_a_forked_child_does_not_hang_on_openmp():
    script = """
import multiprocessing, warnings, sso
warnings.simplefilter("ignore", DeprecationWarning)
def best(_):
    return sso.minimize("sphere", dim=4, runs=4, seed=1, backend="cpu", threads=2).fun
expected = best(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map_async(best, [0]).get(60) == [expected])
"""
    assert run_script(script) == "True\n"


def test_import_and_a_run_leave_no_trace(backend, tmp_path):
    script = f"""
import logging, os, signal, sys, threading
before = signal.getsignal(signal.SIGINT), dict(os.environ)
import sso
assert not {{"pycuda", "matplotlib", "scipy", "tqdm", "loky", "pandas"}} & set(sys.modules)
sso.minimize("sphere", dim=4, backend={backend.name!r})
assert not logging.root.handlers
assert not [name for name in logging.root.manager.loggerDict if name.startswith("sso")]
assert before == (signal.getsignal(signal.SIGINT), dict(os.environ))
assert threading.active_count() == 1
if "pycuda" in sys.modules:
    assert sys.modules["pycuda.driver"].Context.get_current() is None
"""
    work, temporary = tmp_path / "work", tmp_path / "tmp"
    work.mkdir()
    temporary.mkdir()
    assert run_script(script, cwd=work, TMPDIR=temporary) == ""
    assert os.listdir(work) == os.listdir(temporary) == []


def test_large_boxes_are_not_kept(cpu):
    def call(index):
        bounds = np.column_stack([np.zeros(5000), np.arange(5000) + index + 1])
        sso.minimize("sphere", bounds, algorithm=sso.SSO(pop=1), generations=0, backend=cpu)

    call(0)
    tracemalloc.start()
    try:
        for index in range(20):
            call(index)
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 5000 * 16
    finally:
        tracemalloc.stop()


@pytest.mark.long
def test_a_thousand_calls_leak_nothing(backend, monkeypatch):
    def call(index):
        algorithm = sso.SSO(pop=20 + index % 3, cw=0.1 + index % 300 / 1000)
        sso.minimize("sphere", dim=4, algorithm=algorithm, generations=2, backend=backend)

    def held():
        gc.collect()
        return (
            tracemalloc.get_traced_memory()[0],
            len(psutil.Process().open_files()),
            len(backend._modules),
        )

    tracemalloc.start()
    try:
        for index in range(600):
            call(index)
        before = held()
        monkeypatch.setattr(backend, "allocate", lambda size: pytest.fail("a new device buffer"))
        for index in range(1000):
            call(index)
        after = held()
    finally:
        tracemalloc.stop()
    assert after[0] - before[0] < 32 * 1000
    assert after[1:] == before[1:]
