"""The choice of a form: it fits any GPU and shape, obeys the user, and survives a refusal."""

import numpy as np
import pytest

import sso
from sso.continuous.job import plan_job
from sso.continuous.request import make_request
from sso.runtime.backend import Hardware
from sso.runtime.choose import choose_backend
from sso.runtime.emulator import EmulatorBackend
from tests.support.backends import replace_cooperative_launches
from tests.support.common import Ring, assert_same_bits

GPUS = {
    "sm_70": Hardware(32, 80, 96 * 2**10, True, 6 * 2**20, 7.3),
    "sm_75": Hardware(32, 14, 64 * 2**10, True, 2**20, 5.5),
    "sm_89": Hardware(32, 128, 100 * 2**10, True, 72 * 2**20, 3.1),
    "sm_90": Hardware(32, 132, 228 * 2**10, True, 50 * 2**20, 12.8, cluster=8),
    "masked": Hardware(32, 132, 228 * 2**10, False, 50 * 2**20, 12.8),
}
SETTINGS = {"dim": 21, "algorithm": sso.SSO(pop=1100), "generations": 2, "seed": 1}


def plan_for(hardware, pop, dim, runs=1, dtype="float32", kind=sso.SSO, **options):
    request = make_request(
        "sphere", dim=dim, dtype=dtype, algorithm=kind(pop), runs=runs, **options
    )
    return plan_job(request, hardware).plan


def test_a_heavy_objective_is_spread_over_more_processors():
    def launch(objective, hardware, pop):
        request = make_request(objective, dim=50, algorithm=sso.PSO(pop, "ring"))
        return next(plan_job(request, hardware).plan.launches(0, 0))

    names = ("sphere", "weierstrass")
    light, heavy = (launch(name, GPUS["sm_90"], 200) for name in names)
    assert light.blocks < heavy.blocks
    light, heavy = (launch(name, Hardware(1, 16), 100) for name in names)
    assert light.threads < heavy.threads


@pytest.mark.parametrize(
    ("objective", "overlaps"),
    [
        *(("rosenbrock", True), ("powell", True), ("ackley", False), ("rastrigin", False)),
        ("DEVICE real term(real x, int i, int dim) { return (x - i) * x; }  // not x / i", True),
        ("DEVICE real term(real x, int i, int dim) { return 1 / x; }", False),
        (
            "constexpr double WORK_PER_VARIABLE = 9;\n"
            "DEVICE real term(real x, int i, int dim) { return x * x; }",
            False,
        ),
    ],
)
def test_generations_overlap_only_for_a_polynomial(objective, overlaps):
    if "term" in objective:
        objective += "\nDEVICE real finish(real sum, int dim) { return sum; }"
    request = make_request(objective, [(1, 2)] * 50, dtype="float32", algorithm=sso.SSO(100))
    plan = plan_job(request, GPUS["sm_90"]).plan
    assert (dict(plan.defined)["CUDA_SSO_OVERLAP"] > 1) == overlaps


@pytest.mark.parametrize("gpu", GPUS)
def test_any_shape_gets_a_launch_that_the_gpu_can_make(gpu):
    hardware, rng = GPUS[gpu], np.random.default_rng(1)
    for trial in range(40):
        pop, dim, runs = (round(size) for size in 10 ** rng.uniform(0, (6, 4.3, 3)))
        dtype, kind = ("float32", "float64")[trial % 2], (sso.SSO, Ring)[trial % 3 == 0]
        plan = plan_for(hardware, pop, dim, runs, dtype, kind)
        launch = next(plan.launches(0, 0))
        assert launch.threads % 32 == launch.threads % plan.lanes == 0
        assert launch.threads <= plan.max_block <= 1024
        assert 4 * plan.lanes * plan.chunks >= dim
        slots = launch.threads // plan.lanes * plan.slots
        if plan.form == "resident":
            assert slots >= pop
        if plan.form == "cluster":
            assert plan.cluster <= hardware.cluster
            assert slots * plan.cluster >= pop
            assert launch.shared_bytes + 1024 < hardware.shared_bytes
        if launch.cooperative:
            assert hardware.cooperative
            together = -(-launch.blocks // hardware.processors)
            assert together * launch.threads <= plan.max_block
            assert together * (launch.shared_bytes + 1024) < hardware.shared_bytes
            blocks, each = (plan.values[k] for k in ("blocks_per_run", "particles_per_block"))
            assert (blocks - 1) * each < pop <= blocks * each
            assert launch.blocks % blocks == 0
            assert plan.form == "sweeping" or slots >= each


@pytest.mark.parametrize(
    ("shape", "usual", "masked"),
    [
        ((100, 50, 1), "ahead", "resident"),
        ((100, 50, 1024), "resident", "resident"),
        ((10_000, 50, 1), "ahead", "streaming"),
        ((262_144, 512, 1), "sweeping", "streaming"),
        ((10, 100_000, 1), "streaming", "streaming"),
    ],
)
def test_each_form_has_its_shapes(shape, usual, masked):
    assert plan_for(GPUS["sm_90"], *shape).form == usual
    assert plan_for(GPUS["masked"], *shape).form == masked


@pytest.mark.parametrize(
    ("gpu", "runs", "blocks"), [("sm_90", 1, 8), ("sm_90", 1024, 1), ("sm_89", 1024, 1)]
)
def test_a_rule_with_peers_gets_the_cluster_that_the_gpu_has(gpu, runs, blocks):
    plan = plan_for(GPUS[gpu], 100, 50, runs, kind=sso.MultiscaleSSO)
    assert (plan.form, plan.cluster) == ("cluster", blocks)


@pytest.mark.parametrize("form", ["resident", "cluster", "ahead", "sweeping", "streaming"])
def test_the_user_can_force_the_form_lanes_and_block(form):
    plan = plan_for(GPUS["sm_90"], 40, 50, form=form, lanes=4, block_size=192)
    assert (plan.form, plan.lanes, next(plan.launches(0, 0)).threads) == (form, 4, 192)


def test_a_sweep_of_small_populations_compiles_a_handful_of_times():
    plans = [plan_for(GPUS["sm_90"], pop, 50) for pop in range(50, 1001, 50)]
    assert len({(each.form, each.lanes, each.slots, each.max_block) for each in plans}) <= 3


@pytest.fixture(params=["emulator", pytest.param("cuda", marks=pytest.mark.gpu)])
def own_backend(request):
    return sso.CudaBackend() if request.param == "cuda" else EmulatorBackend()


def test_a_gpu_without_cooperative_launches(own_backend):
    own_backend.hardware = own_backend.hardware._replace(cooperative=False)
    found = sso.minimize("sphere", **SETTINGS, backend=own_backend)
    assert found.form == "streaming"
    assert_same_bits(found, sso.minimize("sphere", **SETTINGS, backend="cpu"))
    with pytest.raises(ValueError, match="ahead form needs cooperative launches"):
        sso.minimize("sphere", **SETTINGS, backend=own_backend, form="ahead")


def test_refused_launches_fall_back_and_are_remembered(monkeypatch):
    refused = []

    def refuse(self, kernel, *rest):
        refused.append(kernel)
        raise sso.LaunchRefusedError("too many blocks")

    replace_cooperative_launches(monkeypatch, refuse)
    backend, expected = EmulatorBackend(), sso.minimize("sphere", **SETTINGS, backend="cpu")
    for _ in range(2):
        found = sso.minimize("sphere", **SETTINGS, backend=backend)
        assert found.form == "streaming"
        assert_same_bits(found, expected)
    assert sorted(refused) == ["run_ahead", "run_sweeping"]
    with pytest.raises(sso.LaunchRefusedError, match="too many blocks"):
        sso.minimize("sphere", **SETTINGS, backend=backend, form="ahead")


@pytest.mark.gpu
def test_a_gpu_that_is_smaller_than_it_claims_refuses_and_goes_on():
    backend = sso.CudaBackend()
    backend.hardware = backend.hardware._replace(processors=100 * backend.hardware.processors)
    settings = {**SETTINGS, "algorithm": sso.SSO(pop=500_000)}
    found = sso.minimize("sphere", **settings, backend=backend)
    assert found.form == "streaming"
    assert_same_bits(found, sso.minimize("sphere", **settings, backend=choose_backend("cuda")))


@pytest.mark.parametrize("spills_anyway", [False, True])
def test_a_kernel_that_spills_gets_more_registers_if_that_helps(spills_anyway):
    launched = []

    class Spilling(EmulatorBackend):
        def build(self, source):
            module, first = super().build(source), not self._modules
            launch = module.launch
            module.local_bytes = lambda kernel: 200 if first or spills_anyway else 0
            module.launch = lambda *grid: (launched.append(first), launch(*grid))
            return module

    found = sso.minimize("sphere", **SETTINGS, backend=Spilling())
    assert set(launched) == {spills_anyway}
    assert_same_bits(found, sso.minimize("sphere", **SETTINGS, backend="cpu"))


def test_the_kept_buffer_can_be_released(backend, monkeypatch):
    sizes, allocate = [], backend.allocate
    sso.minimize("sphere", dim=4, generations=1, backend=backend)
    monkeypatch.setattr(backend, "allocate", lambda size: (sizes.append(size), allocate(size))[1])
    sso.minimize("sphere", dim=4, generations=1, backend=backend)
    assert sizes == []
    backend.release_memory()
    result = sso.minimize("sphere", dim=4, generations=1, backend=backend)
    assert sizes == [result.memory_bytes]


def test_slow_float64_spreads_a_swarm_over_more_processors():
    def blocks(ratio, dtype):
        hardware = GPUS["sm_89"]._replace(float64_ratio=ratio)
        return next(plan_for(hardware, 30, 20, 4, dtype).launches(0, 0)).blocks

    assert blocks(64, "float64") > blocks(2, "float64")
    assert blocks(64, "float32") == blocks(2, "float32")


@pytest.mark.filterwarnings("error")
def test_a_long_call_in_slow_float64_warns_once(monkeypatch):
    backend, settings = EmulatorBackend(), {"dim": 4, "generations": 3, "callback": lambda r: False}
    backend.hardware = backend.hardware._replace(float64_ratio=64)
    monkeypatch.setattr("sso.continuous.run._SECONDS_WORTH_SAVING", np.inf)
    sso.minimize("sphere", **settings, dtype="float64", backend=backend)
    monkeypatch.setattr("sso.continuous.run._SECONDS_WORTH_SAVING", 0)
    with pytest.warns(sso.PerformanceWarning, match="64 times faster in float32") as heard:
        sso.minimize("sphere", **settings, dtype="float64", backend=backend)
    assert [each.filename for each in heard] == [__file__]
    sso.minimize("sphere", **settings, dtype="float32", backend=backend)
