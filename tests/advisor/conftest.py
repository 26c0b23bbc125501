import pytest

from sso.continuous.calibration import auto, store


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test has its own calibrations, and all share the compiled kernels."""
    path = tmp_path / "calibrations"
    monkeypatch.setattr(store, "calibrations_folder", lambda: path)
    monkeypatch.setattr(auto, "_folder", lambda variable: path)
    return path
