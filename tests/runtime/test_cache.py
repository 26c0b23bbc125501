import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import sso
from sso.runtime import cache
from tests.support.common import run_script


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SSO_CACHE_DIR", str(tmp_path / "new" / "cache"))
    return tmp_path / "new" / "cache"


def fun_on_a_new(backend):
    return sso.minimize("sphere", dim=4, generations=5, seed=1, backend=type(backend)()).fun


def test_an_entry_is_built_once_for_each_key(folder):
    assert cache.cached(["a", "b"], lambda: b"first") == b"first"
    assert cache.cached(["a", "b"], lambda: b"second") == b"first"
    assert cache.cached(["ab"], lambda: b"third") == b"third"
    assert len(os.listdir(folder)) == 2


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"?"]
)
def test_a_damaged_entry_is_replaced(folder, damage):
    cache.cached(["key"], lambda: b"binary")
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.cached(["key"], lambda: b"rebuilt") == b"rebuilt"
    assert cache.cached(["key"], lambda: b"again") == b"rebuilt"


def test_a_failed_write_leaves_nothing(folder, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full_disk)
    assert cache.cached(["key"], lambda: b"binary") == b"binary"
    assert os.listdir(folder) == []


def test_a_run_survives_a_damaged_cache(backend, folder):
    expected = fun_on_a_new(backend)
    for entry in folder.iterdir():
        entry.write_bytes(entry.read_bytes()[:1000])
    assert fun_on_a_new(backend) == expected


def test_a_run_needs_no_writable_cache(backend, tmp_path, monkeypatch):
    expected = fun_on_a_new(backend)
    # Permissions do not stop root, but nobody can make a folder inside a file.
    (tmp_path / "file").touch()
    monkeypatch.setenv("SSO_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert cache.why_unwritable()
    assert fun_on_a_new(backend) == expected


def test_a_warm_cache_is_only_read(backend, folder):
    def stamps():
        return {entry: entry.stat().st_mtime_ns for entry in [folder, *folder.iterdir()]}

    fun_on_a_new(backend)
    before = stamps()
    fun_on_a_new(backend)
    assert stamps() == before


@pytest.mark.lightly_optimised
@pytest.mark.long
def test_eight_processes_on_a_cold_cache(backend, folder):
    call = f"sso.minimize('sphere', dim=4, generations=5, seed=1, backend={backend.name!r})"
    script = f"import sso; print({call}.fun)"
    with ThreadPoolExecutor(8) as pool:
        answers = set(pool.map(run_script, [script] * 8))
    assert answers == {f"{fun_on_a_new(backend)}\n"}
    assert all(entry.suffix == ".v1" for entry in folder.iterdir())


def test_compiler_flags_are_part_of_the_key(folder):
    source = "int answer = 42;"
    backends = [sso.CpuBackend(openmp=choice) for choice in (True, False)]
    for backend in backends:
        backend.compile(source)
    assert len(os.listdir(folder)) == len({backend.compiler.flags for backend in backends})
