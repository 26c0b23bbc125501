"""Which back end is chosen, and what is said when one cannot be had."""

import ctypes
import functools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import sso
from sso.runtime import choose, device_query, host
from tests.support.common import fake_program, run_script


@pytest.fixture
def without_driver(monkeypatch):
    load = ctypes.CDLL

    def load_all_but_cuda(name, *arguments):
        if "libcuda" in str(name):
            raise OSError("absent")
        return load(name, *arguments)

    monkeypatch.setattr(ctypes, "CDLL", load_all_but_cuda)
    for name in ("_cuda", "_cuda_if_usable"):
        monkeypatch.setattr(choose, name, getattr(choose, name).__wrapped__)


@pytest.mark.filterwarnings("error")
def test_without_a_gpu_auto_quietly_takes_the_cpu(without_driver, monkeypatch):
    monkeypatch.setattr(device_query, "_gpu_is_fitted", lambda: False)
    assert sso.minimize("sphere", dim=4).backend == "cpu"
    with pytest.raises(sso.BackendError, match="cuda back end cannot run: no NVIDIA GPU"):
        sso.minimize("sphere", dim=4, backend="cuda")


def test_auto_warns_of_a_gpu_that_it_cannot_use(without_driver, monkeypatch):
    monkeypatch.setattr(device_query, "_gpu_is_fitted", lambda: True)
    with pytest.warns(sso.GpuUnusableWarning, match="libcuda.so.1.*install its driver"):
        assert sso.minimize("sphere", dim=4).backend == "cpu"


@pytest.mark.parametrize("name", ["cuda", "auto"])
def test_threads_that_ask_at_once_share_one_gpu(monkeypatch, name):
    def slow_gpu():
        time.sleep(0.05)  # as the probe's compile, during which the others ask
        return object()

    def ask(_):
        all_ready.wait()
        return sso.choose_backend(name)

    monkeypatch.setattr(choose, "CudaBackend", slow_gpu)
    for cached in ("_cuda", "_cuda_if_usable"):
        monkeypatch.setattr(choose, cached, functools.cache(getattr(choose, cached).__wrapped__))
    all_ready = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(ask, range(4)))) == 1


def test_a_fork_while_another_thread_chooses_can_choose_too():
    script = """
import os, signal, sso
from sso.runtime import choose

choose._choosing.acquire()
if os.fork() == 0:
    signal.alarm(30)
    print(sso.choose_backend("cpu").name, flush=True)
    os._exit(0)
os.wait()
"""
    assert run_script(script) == "cpu\n"


def test_a_fork_while_another_thread_checks_files_can_check_them_too():
    script = """
import os, signal, threading
from sso.runtime import sources

locks = sources._checking, sources._known_lock
holder = threading.Thread(target=lambda: [lock.acquire() for lock in locks])
holder.start()
holder.join()
if os.fork() == 0:
    signal.alarm(30)
    file = sources.load_source(sources.TEMPLATES / "swarm.cu.j2")
    print(sources.FileSet([file]).is_current(), flush=True)
    os._exit(0)
os.wait()
"""
    assert run_script(script) == "True\n"


def test_a_missing_compiler_names_the_fix(monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(sso.BackendError, match=r"'no-such-compiler'.*apt install g\+\+"):
        sso.CpuBackend()
    monkeypatch.delenv("CXX")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(sso.BackendError, match=r"no C\+\+ compiler was found"):
        sso.CpuBackend()


@pytest.mark.long
def test_a_compiler_without_openmp_or_native_tuning(cpu, monkeypatch, tmp_path):
    real = " ".join(cpu.compiler.command)
    script = f'case "$*" in *-fopenmp*|*=native*) exit 1;; esac\nexec {real} "$@"'
    monkeypatch.setenv("CXX", str(fake_program(tmp_path / "plain c++", script)))
    plain = sso.CpuBackend(threads=2)
    assert not plain.compiler.openmp
    found, expected = (
        sso.minimize("ackley", dim=50, generations=9, seed=1, backend=each) for each in (plain, cpu)
    )
    assert found.fun == expected.fun


def test_a_containers_limits_are_respected(monkeypatch, tmp_path):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda processors: 1)
    (tmp_path / "memory.max").write_text("1000000\n")
    monkeypatch.setattr(host, "_CGROUP_ROOT", tmp_path)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert (host.usable_threads(), host.free_memory()) == (1, 1_000_000)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert host.usable_threads() == 3


@pytest.mark.gpu
def test_auto_takes_the_gpu_except_for_the_sequential_algorithm():
    assert sso.minimize("sphere", dim=4).backend == "cuda"
    assert sso.minimize("sphere", dim=4, algorithm="sso-sequential").backend == "cpu"


@pytest.mark.gpu
def test_a_gpu_without_pycuda_gets_a_warning_and_a_hidden_gpu_none():
    script = """
import sys, warnings, sso
sys.modules["pycuda"] = None
with warnings.catch_warnings(record=True) as heard:
    chosen = sso.minimize("sphere", dim=4).backend
print(chosen, ["sso setup-gpu" in str(each.message) for each in heard])
"""
    assert run_script(script) == "cpu [True]\n"
    assert run_script(script, CUDA_VISIBLE_DEVICES="") == "cpu []\n"
