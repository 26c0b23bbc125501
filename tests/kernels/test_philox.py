import numpy as np
import pytest

import sso
from sso.runtime.choose import choose_backend
from tests.support import reference
from tests.support.common import DTYPES, apply_kernel, assert_same_bits

# From Random123's kat_vectors (D. E. Shaw Research): counter, key, result.
KNOWN_ANSWERS = [
    (
        "00000000 00000000 00000000 00000000 00000000 00000000",
        "6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    ),
    (
        "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff",
        "408f276d 41c83b0e a20bc7c6 6d5451fd",
    ),
    (
        "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0",
        "d16cfe09 94fdcceb 5001e420 24126ea1",
    ),
]
GIVEN, EXPECTED = (
    np.array([[int(word, 16) for word in text.split()] for text in column], np.uint32)
    for column in zip(*KNOWN_ANSWERS, strict=True)
)


def words_of(backend, given, kernel="philox", **options):
    return apply_kernel(backend, kernel, given, np.empty((len(given), 4), np.uint32), **options)


@pytest.fixture
def curand_backend():
    backend = choose_backend("cuda")
    if not backend.toolkit.has_curand():
        pytest.skip("cuRAND's headers are missing")
    return backend


def test_known_answers(backend):
    np.testing.assert_array_equal(words_of(backend, GIVEN), EXPECTED)


def test_the_reference_gives_the_known_answers_too():
    for given, expected in zip(GIVEN.tolist(), EXPECTED, strict=True):
        key = given[5] << 32 | given[4]
        np.testing.assert_array_equal(reference.philox(key, given[:4]), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_uniform_can_be_0_and_is_never_1(backend, dtype):
    words = np.array([0, 2**31, 2**32 - 1], np.uint32)
    found = apply_kernel(backend, "uniform", words, np.empty(3, dtype), dtype)
    assert found.tolist() == [0, 0.5, 1 - 2.0 ** (-24 if dtype == "float32" else -32)]


@pytest.mark.gpu
def test_matches_curand_word_for_word(curand_backend):
    given = np.random.default_rng(0).integers(2**32, size=(100_000, 6), dtype=np.uint32)
    given[0] = 2**32 - 1
    given[:, 1] >>= 2  # generations have 30 bits
    theirs = words_of(curand_backend, given, "curand", file="curand_words.cu")
    np.testing.assert_array_equal(words_of(curand_backend, given), theirs)


@pytest.mark.gpu
def test_the_staged_engine_keeps_a_curand_state_for_each_particle(curand_backend):
    settings = {"dim": 4, "algorithm": sso.SSO(pop=3), "first_run": 9, "seed": 77}
    with sso.staged_swarm("sphere", **settings, backend=curand_backend) as swarm:
        swarm.launch("seed_states", 0)
        states = swarm.read("rng_states")[0].view(np.uint32)
    for particle, state in enumerate(states.tolist()):
        counter, output, key = state[:4], state[4:8], state[8:10]
        assert (counter, key) == ([0, 0, particle, 9], [77, 0])
        assert output == reference.philox(77, counter).tolist()


@pytest.mark.gpu
def test_a_build_without_curand_gives_the_same_bits(curand_backend):
    settings = {"dim": 37, "generations": 30, "runs": 2, "seed": 2**64 - 1, "engine": "staged"}
    plain = sso.minimize("sphere", **settings, backend=sso.CudaBackend(curand=False))
    assert_same_bits(plain, sso.minimize("sphere", **settings, backend=curand_backend))
