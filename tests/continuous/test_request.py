"""Bad arguments are refused by name, before anything is compiled."""

import inspect
import math

import pytest

import sso
from sso.continuous.request import make_request
from sso.runtime.emulator import EmulatorBackend

NAN, INF = math.nan, math.inf


@pytest.fixture(autouse=True)
def nothing_is_compiled(monkeypatch, cpu):
    def fail(self, source):
        raise AssertionError("work started")

    monkeypatch.setattr(sso.CpuBackend, "load", fail)


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ([(0, 1), (3, 2)], r"\(3.0, 2.0\) of variable 1 are reversed"),
        ([(0, 1), (0, 1), (0, INF)], "variable 2 must be finite"),
        ([(NAN, 1), (0, 1)], "variable 0 must be finite"),
        ([(0, 1), (None, 1)], "variable 1 must be finite"),
        ([(0, 1), (0, 1, 2)], r"variable 1 has the bounds \(0, 1, 2\)"),
        ([(0, 1), ("low", 1)], "variable 1 has the bounds"),
        ([(0, 0, 0), (1, 1, 1)], "variable 0 has the bounds"),
        ([(0, 1), (0.1, 0.1)], "variable 1 hold no float32 number; use dtype float64"),
        ([(0, 1), (-3e38, 3e38)], "variable 1 are too wide for float32"),
        ([(0, 1), (1e39, 2e39)], "variable 1 are too wide for float32"),
        ([], "at least 1 variable"),
        ((0, 1), "give dim"),
    ],
)
def test_bad_bounds(bounds, message):
    with pytest.raises(ValueError, match=message):
        sso.minimize("sphere", bounds, backend="cpu")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bounds": [(0, 1)] * 2}, "variable 2 has no bounds"),
        ({"bounds": [(0, 1)] * 4}, "variable 3 is one too many"),
        ({"dim": 0}, "dim must be at least 1"),
        ({"dim": None}, "give dim"),
        ({"runs": 0}, "runs must be at least 1"),
        ({"generations": -1}, "generations must be at least 0"),
        ({"generations": 2**30}, "generations must be at most"),
        ({"first_run": 2**32 - 1, "runs": 2}, r"first_run \+ runs"),
        ({"dim": 2**24 + 1, "algorithm": sso.SSO(pop=1)}, "dim must be at most 16,777,216"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"seed": 2**64}, "seed must be at most"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"lanes": 3}, "power of two"),
        ({"block_size": 100}, "multiple of 32"),
        ({"block_size": 2048}, "at most 1,024"),
        ({"objective": "rosenbrok"}, "Did you mean 'rosenbrock'"),
        ({"objective": "Sphere"}, "Did you mean 'sphere'"),
        ({"objective": "absent.cu"}, "cannot read .*absent.cu"),
        ({"algorithm": "sso-sequental"}, "Did you mean 'sso-sequential'"),
        ({"backend": "cude"}, "Did you mean 'cuda'"),
        ({"engine": "stage"}, "Did you mean 'staged'"),
        ({"dtype": "float16"}, "unknown dtype 'float16'"),
        ({"dtype": "flaot32"}, "Did you mean 'float32'"),
        ({"form": "resident"}, "needs the cuda back end"),
        ({"form": "flat", "engine": "staged"}, "belongs to the fused engine"),
        ({"algorithm": "sso-sequential", "engine": "staged"}, "only on the cpu back end's fused"),
    ],
)
def test_bad_values(settings, message):
    with pytest.raises(ValueError, match=message):
        sso.minimize(**{"objective": "sphere", "dim": 3, "backend": "cpu", **settings})


@pytest.mark.parametrize(
    "settings",
    [
        {"dim": 2.5},
        {"runs": True},
        {"seed": "1"},
        {"shift": True},
        {"bounds": 5},
        {"objective": 3},
        {"algorithm": 1},
    ],
)
def test_bad_types(settings):
    with pytest.raises(TypeError, match=next(iter(settings))):
        sso.minimize(**{"objective": "sphere", "dim": 3, "backend": "cpu", **settings})


@pytest.mark.parametrize(
    "thresholds",
    [(0.6, 0.3, 0.8), (0.3, 0.9, 0.8), (-0.1, 0.6, 0.8), (0.3, 0.6, 1.1), (NAN, 0.6, 0.8)],
)
def test_bad_thresholds(thresholds):
    with pytest.raises(ValueError, match="0 <= cw <= cp <= cg <= 1"):
        sso.SSO(100, *thresholds)


def test_bad_algorithm_settings():
    with pytest.raises(ValueError, match="pop must be at least 1"):
        sso.SSO(pop=0)
    with pytest.raises(TypeError, match="cw must be a number"):
        sso.SSO(cw="0.3")
    with pytest.raises(TypeError, match="name and rule"):
        sso.Algorithm()


def test_what_a_gpu_cannot_do():
    gpu = EmulatorBackend()
    with pytest.raises(ValueError, match="only on the cpu"):
        sso.minimize("sphere", dim=3, algorithm="sso-sequential", backend=gpu)
    with pytest.raises(ValueError, match="do not fit the resident form"):
        sso.minimize("sphere", dim=3, algorithm=sso.SSO(pop=20000), form="resident", backend=gpu)


@pytest.mark.parametrize(
    ("pop", "dim", "runs"), [(10**6, 10**6, 1), (100, 10**13, 1), (100, 50, 10**9), (10**40, 1, 1)]
)
def test_more_memory_than_there_is(backend, pop, dim, runs):
    with pytest.raises(sso.SizeError, match=r"needs ([\d,]+) bytes") as refusal:
        sso.minimize("sphere", dim=dim, algorithm=sso.SSO(pop), runs=runs, shift=1, backend=backend)
    needed = int(str(refusal.value).split()[3].replace(",", ""))
    assert 8 * pop * dim * runs <= needed < 5 * 8 * pop * dim * runs


@pytest.mark.parametrize("x", [[], [[[1.0]]], 3.0, ["a"]])
def test_bad_points(x):
    with pytest.raises(ValueError, match="x must be"):
        sso.evaluate("sphere", x)


def test_a_request_gets_each_argument_of_minimize_with_the_same_default(monkeypatch):
    """A study is checked with a request's defaults, and `minimize` passes arguments by position."""
    public = dict(inspect.signature(sso.minimize).parameters)
    del public["unknown"]
    signature = inspect.signature(make_request)
    assert {name: each.default for name, each in signature.parameters.items()} == {
        name: each.default for name, each in public.items()
    }

    def show_arguments(*arguments):
        raise LookupError(signature.bind(*arguments).arguments)

    monkeypatch.setattr("sso.continuous.minimize.make_request", show_arguments)
    given = {name: name for name in public}
    with pytest.raises(LookupError) as shown:
        sso.minimize(**given)
    assert shown.value.args[0] == given
