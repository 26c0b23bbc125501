"""A seed gives the bits that it gave in release b3a38f9."""

import pytest

from tests.released import minimize_cases as cases
from tests.support.backends import quick_cpu

# Between them, these and the runs that test_checkpoints.py resumes have every algorithm and kind
# of problem. Several of them share a compile.
SAMPLE = (
    *("sso-plain", "patience", "max_evals", "long_history", "no_generations", "later_runs"),
    *("multiscale-plain", "target", "target_at_once", "x0", "stopped_apart", "shift"),
    *(
        "sequential-integers",
        "pso-python",
        "de-constrained",
        "target_constrained",
        "ga-islands",
        "maximize",
    ),
    *("de-python_constraints", "pso_ring", "sliced", "terms", "samples"),
)


@pytest.mark.parametrize("name", SAMPLE)
def test_a_sample_of_runs(name):
    assert cases.bits_of(cases.run(name, backend=quick_cpu())) == cases.released()[name]


@pytest.mark.parametrize("name", cases.RUNS)
def test_every_run(name, hard_working_backend):
    if hard_working_backend.name == "cuda" and name.startswith("sequential"):
        pytest.skip("the sequential algorithm runs only on a CPU")
    assert cases.bits_of(cases.run(name, backend=hard_working_backend)) == cases.released()[name]


@pytest.mark.parametrize("name", [name for name in cases.RUNS if cases.is_compiled_whole(name)])
@pytest.mark.parametrize(
    "device",
    [pytest.param("cpu", marks=pytest.mark.slow), pytest.param("cuda", marks=pytest.mark.gpu)],
)
def test_every_run_on_the_staged_engine(name, device):
    result = cases.run(name, backend=quick_cpu() if device == "cpu" else device, engine="staged")
    assert cases.bits_of(result) == cases.released()[name]


@pytest.mark.parametrize("name", cases.OPTIMIZERS)
@pytest.mark.one_in(3)
def test_ask_and_tell(name, quick_backend):
    result = cases.ask_and_tell(cases.new_optimizer(name, backend=quick_backend))
    assert cases.bits_of(result) == cases.released()[name]


@pytest.mark.parametrize("name", cases.EVALUATIONS)
@pytest.mark.one_in(5)
def test_evaluate(name, quick_backend):
    assert cases.evaluate(name, backend=quick_backend) == cases.released()[name]
