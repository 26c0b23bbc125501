"""Each roulette follows its law. I-Roulette is not proportional, so it has a law of its own."""

import ctypes

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import chisquare

from sso.runtime.render import KernelSource
from tests.support.backends import quick_cpu
from tests.support.common import FILES

WEIGHTS = np.array([5, 0, 8, 6, 0, 4, 7, 8, *[0] * 23, 3]) * 2**23


class Spins(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint64) for name in ("weights", "counts")),
        *((name, ctypes.c_int32) for name in ("slots", "independent", "ants", "steps")),
    )


def counts_of(backend, weights, independent, ants=400):
    source, lanes = str(FILES / "roulettes.cu"), backend.hardware.warp
    counts = np.zeros(len(weights) + 1, np.int32)
    with backend.active(), backend.workspace(512) as address:
        module = backend.load(KernelSource.of("plain.cu.j2", real="double", file=source))
        backend.upload(address, np.uint32(weights))
        backend.upload(address + 256, counts)
        spins = Spins(address, address + 256, len(weights), independent, ants, 100)
        module.launch("count_spins", 1, lanes, spins)
        backend.download(address + 256, counts)
    return counts


def law_of_i_roulette(weights):
    """The chance that a weight times a uniform number beats all other such products."""

    def chance(k):
        others = np.delete(weights, k)
        return quad(lambda u: np.minimum(u * weights[k] / others, 1).prod(), 0, 1)[0]

    law = np.array([chance(k) for k in range(len(weights))])
    return law / law.sum()


@pytest.mark.parametrize("independent", [False, True])
def test_frequencies_fit_the_roulettes_own_law_and_not_the_others(quick_backend, independent):
    *counts, none = counts_of(quick_backend, WEIGHTS, independent)
    seen, weights = np.array(counts)[WEIGHTS > 0], WEIGHTS[WEIGHTS > 0]
    assert (seen.sum(), none) == (40_000, 0)
    laws = [weights / weights.sum(), law_of_i_roulette(weights)]
    assert chisquare(seen, 40_000 * laws[independent]).pvalue > 0.01
    assert chisquare(seen, 40_000 * laws[not independent]).pvalue < 1e-9


@pytest.mark.parametrize("independent", [False, True])
def test_lanes_pick_what_one_thread_picks(lane_backends, independent):
    for weights in (WEIGHTS, [2**26 + 1] * 32, [0, 1, 1, 0], [0, 0, 0]):
        expected = counts_of(quick_cpu(), weights, independent, ants=2)
        assert expected[-1] == (0 if any(weights) else 200)
        for backend in lane_backends:
            assert counts_of(backend, weights, independent, ants=2).tolist() == expected.tolist()
