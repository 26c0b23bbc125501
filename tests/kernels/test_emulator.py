"""The emulator must be able to fail, or the tests that use it prove nothing."""

import re

import numpy as np
import pytest

import sso
from sso.runtime.emulator import EmulatorBackend
from tests.support.common import assert_same_bits

SETTINGS = {
    "dim": 7,
    "algorithm": sso.SSO(pop=70),
    "generations": 9,
    "runs": 3,
    "seed": 1,
    "lanes": 2,
}


def sabotaged(pattern, replacement, backwards=False):
    class Sabotaged(EmulatorBackend):
        def build(self, source):
            changed, count = re.subn(pattern, replacement, source)
            assert count == 1
            return super().build(changed)

    return Sabotaged(backwards)


def test_a_missing_barrier_changes_the_result():
    expected = sso.minimize("sphere", **SETTINGS, backend="cpu").history
    backends = [
        sabotaged(r"(survivors = half;\s*)__syncthreads\(\);(?=\s*}\n\n)", r"\1", order)
        for order in (False, True)
    ]
    found = [
        sso.minimize("sphere", **SETTINGS, engine="staged", backend=each).history
        for each in backends
    ]
    assert not all(np.array_equal(history, expected) for history in found)


def test_a_barrier_that_some_threads_skip_fails_the_launch():
    backend = sabotaged(
        r"tree\[thread\] = mine;", "if (thread == 5) return mine; tree[thread] = mine;"
    )
    with pytest.raises(sso.BackendError, match="launch of stream_start failed"):
        sso.minimize("sphere", **SETTINGS, form="streaming", backend=backend)


def test_a_user_may_shuffle_down_as_on_a_gpu():
    """Lane 0 alone needs the total, so the usual reduction gives the same bits."""
    backend = sabotaged(
        r"__shfl_xor_sync\(WHOLE_WARP, sum.value\[k\], distance, LANES\)",
        "__shfl_down_sync(WHOLE_WARP, sum.value[k], distance)",
    )
    settings = {**SETTINGS, "dim": 100, "lanes": None, "generations": 2}
    found = sso.minimize("sphere", **settings, engine="staged", backend=backend)
    assert found.backend == "emulator"
    assert_same_bits(found, sso.minimize("sphere", **settings, backend="cpu"))


def test_an_objective_may_keep_a_large_array():
    objective = """DEVICE real evaluate(const real* x, int dim) {
        volatile real table[100000];
        for (int k = 0; k < 100000; ++k) table[k] = x[0];
        return table[0] + table[99999];
    }"""
    assert sso.evaluate(objective, [[1], [2]], backend="emulator").tolist() == [2, 4]
