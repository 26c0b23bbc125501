"""Runs of several swarms: what they exchange, and where they lie."""

from dataclasses import replace

import numpy as np
import pytest

import sso
from sso.continuous.job import plan_job
from sso.continuous.request import make_request
from sso.continuous.swarm import place_swarm
from sso.runtime.backend import Hardware
from tests.support.backends import quick_cpu
from tests.support.common import WHOLE_OUTCOME, assert_same_bits
from tests.support.comparing import UNEVEN_BOUNDS, check_with_reference

H100 = Hardware(32, 132, 228 * 2**10, True, 50 * 2**20, 12.8, cluster=8)
EXCHANGES = [
    sso.IndependentSwarms(3),
    sso.SharedBest(3, interval=1),
    sso.Islands(2, interval=1, emigrants=7),
    sso.Islands(4, 3, "complete", 3, selection="random"),
    sso.Islands(5, 2, "ring", 2, replacement="random"),
    *(sso.Islands(count, 2, "torus", 2) for count in (2, 4, 5, 6, 12)),
]


@pytest.mark.parametrize("swarms", EXCHANGES, ids=repr)
@pytest.mark.long
def test_every_exchange_matches_the_reference(lane_backends, cpu, swarms):
    for backend in (*lane_backends, cpu):
        check_with_reference(sso.PSO(7), swarms=swarms, backend=backend)


@pytest.mark.long
def test_islands_on_every_form(every_form):
    check_with_reference(sso.GA(9), swarms=sso.Islands(3, 5, emigrants=2), **every_form)


@pytest.mark.parametrize(
    "algorithm", [sso.SSO(9), sso.SequentialSSO(9), sso.MultiscaleSSO(9), sso.DE(9)], ids=repr
)
def test_islands_of_the_other_algorithms(algorithm):
    check_with_reference(algorithm, swarms=sso.Islands(3, 5, emigrants=2), backend=quick_cpu())


@pytest.mark.parametrize("form", ["shared", "global"])
def test_luongs_schemes(lane_backends, form):
    for backend in lane_backends:
        settings = {"swarms": sso.Islands(4, 5, "torus"), "backend": backend, "form": form}
        assert check_with_reference(sso.PSO(70, "ring"), **settings, block_size=64).form == form


@pytest.mark.parametrize("count", [1, 13, 3])
@pytest.mark.one_in(2)
@pytest.mark.long
def test_slices(lane_backends, cpu, count):
    sliced = {"swarms": sso.SlicedSwarms(count, interval=2), "generations": 25}
    for hardware in [
        *({"backend": each} for each in (cpu, *lane_backends)),
        {"engine": "staged", "backend": quick_cpu()},
    ]:
        check_with_reference(sso.GA(4), **sliced, **hardware)


def test_one_independent_swarm_is_a_plain_run(backend):
    settings = {"algorithm": sso.PSO(7), "generations": 2100, "seed": 1, "backend": backend}
    alone = sso.minimize("rosenbrock", UNEVEN_BOUNDS, **settings, swarms=sso.IndependentSwarms(1))
    assert_same_bits(alone, sso.minimize("rosenbrock", UNEVEN_BOUNDS, **settings), WHOLE_OUTCOME)


def test_history_doubles_its_stride(backend):
    settings = {
        "algorithm": sso.GA(2),
        "swarms": sso.Islands(3, 700),
        "seed": 1,
        "backend": backend,
    }
    found = sso.minimize("rosenbrock", UNEVEN_BOUNDS, generations=4500, **settings)
    for index in (1, 87, 88, 300, -2):
        generations = int(found.history_generations[index])
        shorter = sso.minimize("rosenbrock", UNEVEN_BOUNDS, generations=generations, **settings)
        assert found.history[0, index] == shorter.fun


@pytest.mark.parametrize(
    ("algorithm", "asynchronous", "forms"),
    [
        (sso.GA(128), False, ("cluster", "ahead")),  # whose pBests are in global memory
        (sso.GA(128), True, ("shared", "global")),
        (sso.GA(128, "rank"), False, ("shared", "global")),
    ],
)
def test_an_island_too_large_for_the_chip_moves_to_global_memory(algorithm, asynchronous, forms):
    def form_for(dim, form=None):
        islands = sso.Islands(128, asynchronous=asynchronous)
        request = make_request("sphere", dim=dim, algorithm=algorithm, swarms=islands, form=form)
        return plan_job(request, H100).plan.form

    assert (form_for(10), form_for(5000)) == forms
    with pytest.raises(ValueError, match=r"need 7,681,024 bytes of shared memory.*'global'"):
        form_for(5000, "shared")


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_largest_island_that_fits_does_launch(dtype):
    def run(pop):
        settings = {
            "swarms": sso.Islands(2, 1, asynchronous=True),
            "dtype": dtype,
            "generations": 2,
        }
        algorithm = sso.GA(pop, "roulette")
        return sso.minimize("sphere", dim=4, algorithm=algorithm, **settings, backend="cuda").form

    fitting, too_many = 100, 10_000
    while too_many - fitting > 1:
        middle = (fitting + too_many) // 2
        fitting, too_many = (middle, too_many) if run(middle) == "shared" else (fitting, middle)
    assert (run(fitting), run(too_many)) == ("shared", "global")


@pytest.mark.parametrize("form", ["shared", "global"])
def test_asynchronous_migration_delivers_whole_individuals(lane_backends, form):
    """Nothing moves or crosses, so every row must be one of the first population's."""
    backend = lane_backends[0]
    count, generations = (200, 300) if backend.name == "cuda" else (4, 3)
    islands = sso.Islands(count, 1, "torus", 3, "random", "random", asynchronous=True)
    settings = {"algorithm": sso.SSO(8, 1, 1, 1), "swarms": islands, "generations": generations}
    dim = min(2000, backend.hardware.shared_bytes // 80)  # an island takes 64 bytes for each
    request = make_request("sphere", dim=dim, **settings, seed=1, form=form)

    def individuals(swarm):
        rows, scores = swarm.read("pbest")[0, 0], swarm.read("pbest_score")[0, 0]
        return [(row.tobytes(), score) for row, score in zip(rows, scores, strict=True)]

    with place_swarm(request, backend) as swarm:
        swarm.advance(0, 0)
        first = individuals(swarm)
        for start in range(1, generations, 10):
            swarm.advance(start, min(start + 9, generations))
            assert set(individuals(swarm)) <= set(first)
        assert len(set(individuals(swarm))) < len(first)
        assert not swarm.read("outbox_lock").any()


def test_asynchronous_migration_says_that_it_does_not_repeat(lane_backends, cpu):
    islands = sso.Islands(4, 2, asynchronous=True)
    for backend in (*lane_backends, cpu):
        settings = {"algorithm": sso.PSO(7), "swarms": islands, "backend": backend}
        found = sso.minimize("rosenbrock", UNEVEN_BOUNDS, **settings, generations=20, seed=1)
        assert (found.reproducible, found.success) == (False, True)
        assert "asynchronous" in found.message
        assert found.fun == sso.evaluate("rosenbrock", found.x) == found.history[0, -1]
        assert (np.diff(found.history) <= 0).all()


def test_a_checkpoint_belongs_to_its_swarms(tmp_path):
    settings = {"algorithm": sso.PSO(7), "generations": 1, "checkpoint": tmp_path / "state.npz"}
    sso.minimize("rosenbrock", UNEVEN_BOUNDS, **settings, swarms="islands")
    for other in (None, "independent", sso.Islands(emigrants=2)):
        with pytest.raises(sso.CheckpointError, match="its swarms is"):
            sso.minimize("rosenbrock", UNEVEN_BOUNDS, **settings, swarms=other)
    settings["algorithm"] = replace(settings["algorithm"], topology="ring")
    with pytest.raises(sso.CheckpointError, match="topology is 'global'"):
        sso.minimize("rosenbrock", UNEVEN_BOUNDS, **settings, swarms="islands")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sso.Islands(emigrants=11), "emigrants is 11, but an island holds pop = 10"),
        (lambda: sso.Islands(count=1), "count of islands must be at least 2"),
        (lambda: sso.Islands(count=10**6), "count of islands must be at most 16,384"),
        (lambda: sso.Islands(9000, 1, "complete", 2), "count x emigrants must be at most"),
        (lambda: sso.Islands(interval=0), "interval of islands must be at least 1"),
        (lambda: sso.Islands(topology="star"), "unknown topology 'star'"),
        (lambda: sso.Islands(selection="worst"), "unknown selection 'worst'"),
        (lambda: sso.Islands(asynchronous="no"), "asynchronous must be True or False"),
        (lambda: sso.SlicedSwarms(5), "count is 5 and dim is 4"),
        (lambda: sso.SlicedSwarms(2, interval=1), "interval of sliced must be at least 2"),
        (lambda: "island", "Did you mean 'islands'"),
        (lambda: 8, "swarms must be one of"),
    ],
)
def test_settings_that_cannot_work(make, message):
    with pytest.raises(sso.SsoError, match=message):
        sso.minimize("sphere", dim=4, algorithm=sso.DE(10), swarms=make())


@pytest.mark.gpu
@pytest.mark.parametrize(("pop", "dim", "count"), [(128, 10, 64), (33, 300, 500), (20_000, 50, 4)])
@pytest.mark.parametrize("kind", [sso.SSO, sso.DE])
def test_full_sized_islands_on_a_gpu(kind, pop, dim, count):
    islands = sso.Islands(count, 7, "complete", 5)
    settings = {"dim": dim, "algorithm": kind(pop), "swarms": islands, "generations": 40, "seed": 1}
    expected = sso.minimize("rastrigin", **settings, backend="cpu")
    for form in (None, "global"):
        assert_same_bits(sso.minimize("rastrigin", **settings, backend="cuda", form=form), expected)
