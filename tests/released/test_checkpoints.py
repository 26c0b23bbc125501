"""Checkpoints of release b3a38f9 open, and go on to the bits of an unbroken run."""

import shutil

import pytest

from tests.released import minimize_cases as cases

# test_runs.py and test_user_files.py compile the same kernels as these.
SAMPLE = (
    *("multiscale-plain", "stopped_apart", "pso_ring", "ga-islands", "sliced"),
    *("de-python_constraints", "all_names"),
)


def resume(name, backend, folder):
    if backend.name == "cuda" and name.startswith("sequential"):
        pytest.skip("the sequential algorithm runs only on a CPU")
    seen = []
    for copy, callback in enumerate([None, lambda result: seen.append(result.run_nit.max())]):
        checkpoint = shutil.copy(cases.FOLDER / f"{name}.npz", folder / f"{copy}.npz")
        result = cases.run(name, backend=backend, checkpoint=checkpoint, callback=callback)
        assert cases.bits_of(result) == cases.released()[name]
    assert min(seen) >= cases.SAVED_AT, "the run started again"


@pytest.mark.parametrize("name", SAMPLE)
def test_a_sample_of_checkpoints(name, quick_backend, tmp_path):
    resume(name, quick_backend, tmp_path)


@pytest.mark.parametrize("name", cases.SAVED_RUNS)
def test_every_checkpoint(name, hard_working_backend, tmp_path):
    resume(name, hard_working_backend, tmp_path)


@pytest.mark.parametrize("name", cases.OPTIMIZERS)
@pytest.mark.one_in(3)
def test_an_optimizer_goes_on(name, quick_backend, tmp_path):
    checkpoint = shutil.copy(cases.FOLDER / f"{name}.npz", tmp_path)
    optimizer = cases.new_optimizer(name, backend=quick_backend, checkpoint=checkpoint)
    assert optimizer.generation == cases.SAVED_AT + 1
    assert cases.bits_of(cases.ask_and_tell(optimizer)) == cases.released()[name]
