"""Objectives that are Python functions."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import psutil
import pytest
import scipy.optimize

import sso
from sso.continuous.python.loop import AskTell
from sso.runtime.emulator import EmulatorBackend
from tests.support.common import WHOLE_OUTCOME, Recorded, assert_same_bits, run_script, sphere

BOX = [(-5, 5)] * 3
SMALL = {"algorithm": sso.MultiscaleSSO(pop=10), "generations": 12, "seed": 1}


def test_one_line_changed_from_scipy():
    def shifted(x, centre, floor):
        return scipy.optimize.rosen(x - centre) + floor

    result = sso.minimize(shifted, BOX, (np.array([1, 0, -1]), 2), seed=1, patience=30)
    np.testing.assert_allclose(result.x, [2, 1, 0], atol=1e-6)
    assert (result.success, result.objective, result.backend) == (True, "shifted", "cpu")


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("algorithm", [sso.MultiscaleSSO(pop=21), sso.SSO(pop=21)])
def test_it_takes_the_same_path_as_cuda_c(backend, vectorized, algorithm):
    settings = {"algorithm": algorithm, "generations": 40, "runs": 5, "patience": 4, "seed": 3}
    expected = sso.minimize("sphere", BOX, **settings, dtype="float64", backend="cpu")
    function = Recorded()
    found = sso.minimize(function, BOX, **settings, vectorized=vectorized, backend=backend)
    assert_same_bits(found, expected, WHOLE_OUTCOME)
    assert len(function.values) == found.run_nfev.sum() < 5 * 21 * 41


def test_the_gpus_hosted_form_on_the_emulator():
    settings = {**SMALL, "runs": 3, "patience": 2, "integrality": [0, 1, 0], "maximize": True}
    settings["constraints"] = scipy.optimize.LinearConstraint([1, 1, 1], ub=1)
    expected = sso.minimize(sphere, BOX, **settings)
    for backwards in (False, True):
        found = sso.minimize(sphere, BOX, **settings, backend=EmulatorBackend(backwards))
        assert_same_bits(found, expected, WHOLE_OUTCOME)


@pytest.mark.parametrize("vectorized", [False, True])
def test_it_gets_its_own_copy_in_float64(backend, vectorized):
    kept = []

    def careless(x):
        value = sphere(x)
        x[...] = np.nan
        kept.append(x)
        return value

    settings = {**SMALL, "vectorized": vectorized, "backend": backend}
    assert_same_bits(sso.minimize(careless, BOX, **settings), sso.minimize(sphere, BOX, **settings))
    assert all(np.isnan(x).all() and x.dtype == np.float64 for x in kept)
    assert {x.shape for x in kept} == {(10, 3) if vectorized else (3,)}


@pytest.mark.parametrize("value", [2, np.float32(2), [2.0], np.array([[2]]), Fraction(2)])
def test_any_single_number_is_a_value(value):
    assert sso.minimize(lambda x: value, BOX, **SMALL).fun == 2


@pytest.mark.parametrize(
    ("function", "vectorized", "message"),
    [
        (lambda x: (1.0, 2.0), False, r"one number, but returned the shape \(2,\)"),
        (lambda x: (1.0, x), False, r"2 parts, of the shapes \(\), \(3,\)"),
        (lambda x: None, False, "returned None"),
        (lambda x: "1.5", False, "returned '1.5'"),
        (lambda x: 1j, False, "not real numbers"),
        (lambda x: np.ones((10, 2)), True, r"the shape \(10,\), but returned \(10, 2\)$"),
        (scipy.optimize.rosen, True, r"returned \(3,\).*SciPy passes one column"),
        (np.sum, True, r"returned \(\).*one row for each particle"),
    ],
)
def test_a_wrong_return_is_named(backend, function, vectorized, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sso.minimize(function, BOX, **SMALL, vectorized=vectorized, backend=backend)


@pytest.mark.parametrize("kind", [ZeroDivisionError, StopIteration, ValueError])
def test_its_own_exception_comes_through(backend, kind):
    mine = kind("mine")

    def failing(x):
        raise mine

    with pytest.raises(kind) as raised:
        sso.minimize(failing, BOX, **SMALL, backend=backend)
    assert raised.value is mine
    assert sso.minimize(sphere, BOX, **SMALL, backend=backend).success


def test_it_may_call_minimize_itself(backend):
    def inner(x):
        return sso.minimize("sphere", BOX, **SMALL, backend=backend).fun * 0 + sphere(x)

    settings = {**SMALL, "generations": 2, "backend": backend}
    assert_same_bits(sso.minimize(inner, BOX, **settings), sso.minimize(sphere, BOX, **settings))


def test_workers_as_a_map():
    expected = sso.minimize(lambda x, scale: scale * sphere(x), BOX, (2,), **SMALL)
    with ThreadPoolExecutor(2) as pool:
        for workers in (map, pool.map):
            found = sso.minimize(lambda x, k: k * sphere(x), BOX, (2,), **SMALL, workers=workers)
            assert_same_bits(found, expected)
    with pytest.raises(ValueError, match="workers gave 1 values for 10 points"):
        sso.minimize(sphere, BOX, **SMALL, workers=lambda function, points: [1.0])


@pytest.mark.long
def test_workers_as_a_count_need_no_guard_and_leave_nothing_behind(tmp_path):
    script = """
import multiprocessing, os, sso
me, settings = os.getpid(), dict(dim=3, generations=5, seed=1)
shared = sso.minimize(lambda x: (x * x).sum() + (os.getpid() == me), (-5, 5), workers=2, **settings)
print(shared.fun == sso.minimize(lambda x: (x * x).sum(), (-5, 5), **settings).fun)
try:
    sso.minimize(lambda x: {}["mine"], (-5, 5), workers=2, **settings)
except KeyError as error:
    print(error, multiprocessing.active_children())
"""
    assert run_script(script, cwd=tmp_path) == "True\n'mine' []\n"


def test_a_worker_that_crashes_is_reported():
    with pytest.raises(RuntimeError, match="unexpectedly terminated"):
        sso.minimize(lambda x: os._exit(3), BOX, **SMALL, workers=2)
    assert not [
        each for each in psutil.Process().children() if "LokyProcess" in str(each.cmdline())
    ]


@pytest.mark.usefixtures("usual_ctrl_c")
@pytest.mark.parametrize("at", [4, 37])
@pytest.mark.parametrize("how", ["raises", "slow signal"])
def test_ctrl_c_within_a_generation_keeps_every_value(backend, how, at, monkeypatch):
    monkeypatch.setattr("sso.continuous.python.loop.SLICE_SECONDS", 0)  # every generation is slow

    def pressed(x):
        if len(function.values) == at:
            if how == "raises":
                raise KeyboardInterrupt
            signal.raise_signal(signal.SIGINT)
        return -len(function.values)

    function = Recorded(pressed)
    result = sso.minimize(function, BOX, **SMALL, backend=backend)
    assert (result.interrupted, result.success, result.stopped_by) == (True, False, "interrupt")
    assert (result.nfev, result.fun, result.history[0, -1]) == (at, 1 - at, 1 - at)
    assert result.x.tolist() == function.points[-1]


def test_ctrl_c_before_any_value_raises():
    def pressed(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sso.minimize(pressed, BOX, **SMALL)


def test_max_time_ends_a_slow_generation():
    function = Recorded(lambda x: time.sleep(0.05) or sphere(x))
    result = sso.minimize(function, BOX, max_time=0.01, seed=1)
    assert (result.stopped_by, result.fun) == ("max_time", min(function.values))
    assert result.nfev == len(function.values) < 100


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_arrays_on_the_device(library, monkeypatch):
    module, seen = pytest.importorskip(library), []

    def on_device(x):
        seen.append(x)
        return x[:, 0] * x[:, 0] + x[:, 1] * x[:, 1] + x[:, 2] * x[:, 2]

    expected = sso.minimize(sphere, BOX, **SMALL, runs=2)
    bounded = {**SMALL, "constraints": scipy.optimize.Bounds(1, 4)}
    assert_same_bits(
        sso.minimize(on_device, BOX, **bounded, arrays=library),
        sso.minimize(sphere, BOX, **bounded),
    )
    if library == "torch":
        on_host = sso.minimize(on_device, BOX, **SMALL, runs=2, arrays=library, backend="cpu")
        assert_same_bits(on_host, expected)
        seen.clear()
    monkeypatch.setattr(AskTell, "ask", lambda self: pytest.fail("the points were copied"))
    found = sso.minimize(on_device, BOX, **SMALL, runs=2, arrays=library)
    assert_same_bits(found, expected)
    assert found.backend == "cuda"
    assert all(x.is_cuda if library == "torch" else isinstance(x, module.ndarray) for x in seen)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"workers": 0}, "workers must be a count"),
        ({"workers": 2, "vectorized": True}, "leave workers unset"),
        ({"workers": 2, "args": (signal.getsignal, (n for n in ()))}, "cannot be sent"),
        ({"vectorized": "yes"}, "vectorized must be True or False"),
        ({"arrays": "cupy", "backend": "cpu"}, "needs the cuda back end"),
        ({"arrays": "pytorch"}, "Did you mean 'torch'"),
        ({"form": "flat"}, "leave form unset"),
        ({"algorithm": "sso-sequential"}, "must be CUDA C"),
        ({"shift": 1}, "shift cannot move"),
        ({"bounds": None}, "give bounds"),
        ({"maxiter": 5}, "maxiter is SciPy's keyword; use generations"),
        ({"pop": 5}, r"use algorithm=sso.MultiscaleSSO\(pop="),
        ({"patiense": 5}, "Did you mean 'patience'"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(sso.SsoError, match=message):
        sso.minimize(**{"objective": sphere, "bounds": BOX, **settings})
