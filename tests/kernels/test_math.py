"""The error bounds that kernels/common/math.cuh states, against extended precision."""

import numpy as np
import pytest

from sso.runtime.choose import choose_backend
from tests.support.common import DTYPES, apply_kernel

WIDE = np.longdouble
PI = 4 * np.arctan(WIDE(1))


def fraction(turns):
    return turns - np.rint(turns)


def sin_turns(turns):
    near = fraction(turns)
    return np.sin(2 * PI * np.where(abs(near) > 0.25, np.copysign(0.5, near) - near, near))


# The exact function, the bound in eps, whether that is relative, and the reach in each dtype.
FUNCTIONS = {
    "one_minus_cos_turns": (lambda t: 2 * np.sin(PI * fraction(t)) ** 2, 4, True, 1e9, 1e18),
    "sin_turns": (sin_turns, 2, True, 1e9, 1e18),
    "cos_turns": (lambda t: np.cos(2 * PI * fraction(t)), 2, False, 1e9, 1e18),
    "sin": (np.sin, 4, False, 1e6, 1e14),
    "cos": (np.cos, 4, False, 1e6, 1e14),
    "exp": (np.exp, 1, True, 87, 708),
    "expm1": (np.expm1, 2, True, 88, 709),
    "log": (np.log, 1, True, 3e38, 1e300),
}


def apply(backend, name, x):
    return apply_kernel(backend, name, x, np.empty_like(x), x.dtype.name)


def arguments(name, dtype):
    reach = FUNCTIONS[name][3 if dtype == "float32" else 4]
    rng, count = np.random.default_rng(0), 100_000
    spread = np.geomspace(1e-12, reach, count) * rng.choice([-1, 1], count)
    parts = [
        spread,
        rng.uniform(-reach, reach, count),
        rng.uniform(-4, 4, count),
        np.arange(-16, 17) / 8,
    ]
    if name == "log":
        tiny = np.geomspace(np.finfo(dtype).smallest_subnormal, 1e-12, 1000)
        parts = [abs(part[part != 0]) for part in (*parts, tiny, 1 + spread[abs(spread) < 0.5])]
    return np.concatenate(parts).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_error_bound(backend, name, dtype):
    if np.finfo(WIDE).eps >= np.finfo(dtype).eps:
        pytest.skip("this platform has no wider float")
    exact_function, bound, relative, *_ = FUNCTIONS[name]
    x = arguments(name, dtype)
    exact = exact_function(x.astype(WIDE))
    allowed = bound * np.finfo(dtype).eps * (abs(exact) if relative else 1)
    excess = abs(apply(backend, name, x) - exact) - allowed
    assert excess.max() <= 0, f"at {x[excess.argmax()]!r}"


@pytest.mark.parametrize("dtype", DTYPES)
def test_special_values(backend, dtype):
    def of(name, *values):
        return apply(backend, name, np.array(values, dtype)).tolist()

    assert of("exp", 0, -np.inf, -1e4, np.inf, 1e4) == [1, 0, 0, np.inf, np.inf]
    assert of("expm1", 0, -np.inf, -1e4, np.inf, 1e4) == [0, -1, -1, np.inf, np.inf]
    assert of("cos_turns", 0, 3, 0.5) == [1, 1, -1]
    assert of("cos", 0) == [1]
    assert of("log", 1, 0, np.inf) == [0, -np.inf, np.inf]
    assert np.isnan(of("log", -1, -np.inf)).all()
    assert all(np.isnan(of(name, np.nan)) for name in FUNCTIONS)
    assert np.isnan(of("sin", np.inf) + of("cos", -np.inf)).all()


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", DTYPES)
def test_cpu_and_gpu_agree_to_the_bit(cpu, dtype):
    for name in FUNCTIONS:
        x = np.append(arguments(name, dtype), np.linspace(-750, -80, 5000, dtype=dtype))
        x = abs(x) if name == "log" else x
        assert apply(choose_backend("cuda"), name, x).tobytes() == apply(cpu, name, x).tobytes(), (
            name
        )
