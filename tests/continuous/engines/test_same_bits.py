"""A result depends on the problem, the settings, the seed and the run's index, and nothing else."""

import shutil

import numpy as np
import pytest

import sso
from sso import driver
from sso.continuous.engines.choose import _choose_plan
from sso.continuous.engines.fused import Cluster
from sso.continuous.job import plan_job
from sso.continuous.request import make_request
from sso.runtime.emulator import EmulatorBackend
from sso.runtime.sources import KERNELS
from tests.support.backends import quick_cpu, skip_without_clusters
from tests.support.common import DTYPES, GPU_FORMS, Ring, assert_same_bits
from tests.support.formulas import FORMULAS


def check(backends, objective, hardware, **settings):
    """Compares with the staged engine on one unoptimised CPU lane, and returns the last result."""
    settings = {"generations": 6, "runs": 2, "seed": 11, **settings}
    expected = sso.minimize(objective, **settings, backend=quick_cpu(), engine="staged")
    for backend in backends:
        found = sso.minimize(objective, **settings, **hardware, backend=backend)
        assert_same_bits(found, expected, context=f"{backend} {hardware} {settings}")
    return found


@pytest.mark.parametrize("lanes", [1, 2, 4, 8, 16, 32])
@pytest.mark.parametrize("form", GPU_FORMS)
@pytest.mark.one_in(5)
@pytest.mark.long
def test_lane_counts(lane_backends, form, lanes):
    # Each has three chunks, and ends at another place in the last one.
    for dim in (8 * lanes + 1, 10 * lanes + 1, 12 * lanes):
        hardware = {"form": form, "lanes": lanes}
        check(lane_backends, "rosenbrock", hardware, dim=dim, algorithm=sso.SSO(pop=11))


@pytest.mark.parametrize("lanes", [64, 256])
@pytest.mark.parametrize("form", ["resident", "cluster", "ahead", "sweeping"])
@pytest.mark.one_in(3)
@pytest.mark.long
def test_teams_of_several_warps(lane_backends, form, lanes):
    for name, dim in (("rosenbrock", 4 * lanes + 129), ("powell", 8 * lanes - 2)):
        hardware = {"form": form, "lanes": lanes}
        check(lane_backends, name, hardware, dim=dim, algorithm=sso.SSO(pop=3), generations=4)


@pytest.mark.parametrize("dim", [3, 21])
@pytest.mark.parametrize("form", ["ahead", "sweeping"])
@pytest.mark.long
def test_blocks_that_share_a_run_through_early_and_late_news(lane_backends, form, dim):
    """Late in a run the windows are long, and a new gBest makes other warps replay theirs."""
    settings = {"dim": dim, "algorithm": sso.SSO(pop=90), "generations": 100, "runs": 2}
    found = check(lane_backends, "rosenbrock", {"form": form, "lanes": 4}, **settings)
    assert (np.diff(found.history[:, 50:]) < 0).any()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"patience": 9},
        {"callback": lambda intermediate_result: False, "callback_every": 7},
        {"swarms": sso.Islands(2, interval=13), "dtype": "float64"},
    ],
    ids=["plain", "patience", "short launches", "islands"],
)
@pytest.mark.long
def test_a_lone_warp_that_overlaps_generations(lane_backends, settings):
    pop = 15 if "swarms" in settings else 37  # so that no multiprocessor has two blocks
    problem = {"dim": 21, "algorithm": sso.SSO(pop), "generations": 150}
    request = make_request("rosenbrock", **problem, **settings, form="ahead", lanes=8)
    for backend in lane_backends:
        assert dict(plan_job(request, backend.hardware).plan.defined)["CUDA_SSO_OVERLAP"] > 1
    hardware = {"form": "ahead", "lanes": 8}
    found = check(lane_backends, "rosenbrock", hardware, **problem, **settings, runs=1)
    assert found.nit > 10
    assert found.history[0, -1] < found.history[0, 2]


@pytest.mark.parametrize("form", ["resident", "ahead", "sweeping"])
@pytest.mark.parametrize("algorithm", [sso.MultiscaleSSO(pop=40), sso.DE(pop=40)])
@pytest.mark.long
def test_peers_whose_rows_are_written_and_read_only_when_needed(lane_backends, form, algorithm):
    in_launches = {"callback": lambda intermediate_result: False, "callback_every": 5}
    settings = {"dim": 26, "algorithm": algorithm, "generations": 24, **in_launches}
    check(lane_backends, "rastrigin", {"form": form, "lanes": 2}, **settings)


@pytest.mark.parametrize(
    "value",
    [
        "x[0] < 0 ? -0.0f : 0.0f",
        "x[0] > 0 ? -0.0f : 0.0f",
        "x[0] < 0.9f ? NAN : -x[1]",
        "x[0] < 0.99f ? NAN : x[1] < 0 ? INFINITY : -INFINITY",
        "math::floor(4 * x[0]) * 1e-45f",
    ],
)
@pytest.mark.one_in(2)
@pytest.mark.long
def test_blocks_with_peers_agree_on_ties_zeros_and_nan(lane_backends, value):
    source = f"DEVICE real evaluate(const real* x, int dim) {{ return {value}; }}"
    settings = {"bounds": [(-1, 1)] * 5, "algorithm": sso.MultiscaleSSO(70), "dtype": "float32"}
    check(lane_backends, source, {"form": "ahead", "lanes": 2, "block_size": 64}, **settings)


@pytest.mark.parametrize(
    ("objective", "algorithm", "hardware", "settings"),
    [
        ("rosenbrock", sso.SSO(100), (1, 96), {"dim": 50}),
        ("powell", sso.SSO(37), (1, 32), {"dim": 16, "shift": 1, "patience": 5}),
        ("griewank", sso.PSO(19), (2, 32), {"dim": 21, "dtype": "float64", "maximize": True}),
        ("rastrigin", sso.SSO(110), (1, 32), {"dim": 7, "integrality": True, "x0": [1.0] * 7}),
        ("ackley", sso.SSO(33), (2, 64), {"dim": 100, "swarms": sso.Islands(2, interval=3)}),
    ],
)
@pytest.mark.one_in(2)
@pytest.mark.long
def test_a_remainder_that_is_spread(lane_backends, objective, algorithm, hardware, settings):
    """With many runs, a particle of the remainder finds some of the new gBests."""
    in_launches = {"callback": lambda intermediate_result: False, "callback_every": 7}
    settings = {"algorithm": algorithm, "generations": 16, "runs": 12, **in_launches, **settings}
    hardware = {"form": "resident", "lanes": hardware[0], "block_size": hardware[1]}
    request = make_request(objective, **settings, **hardware)
    plan = plan_job(request, lane_backends[0].hardware).plan.for_each_swarm
    assert dict(plan.defined)["CUDA_SSO_REMAINDER_LANES"] > 1
    check(lane_backends, objective, hardware, **settings)


@pytest.mark.long
def test_an_edited_default_rule_gets_all_of_its_peers(lane_backends, tmp_path):
    shipped = (KERNELS / "swarm/rules/multiscale.cu").read_text()
    (tmp_path / "edited.cu").write_text(shipped.replace("? v.pbest : v.gbest", "? v.peer[0] : v.x"))
    settings = {"dim": 26, "algorithm": sso.Rule(tmp_path / "edited.cu", pop=12)}
    check(lane_backends, "sphere", {"form": "ahead", "lanes": 2}, **settings)
    assert not settings["algorithm"].rule_file().is_multiscale
    assert sso.MultiscaleSSO().rule_file().is_multiscale


@pytest.mark.parametrize("algorithm", [sso.SSO(pop=171), Ring(pop=171)])
@pytest.mark.parametrize(("form", "block_size"), [("resident", 64), ("ahead", 32)])
@pytest.mark.long
def test_several_short_particles_in_a_thread(lane_backends, form, block_size, algorithm):
    if lane_backends[0].name == "emulator":
        lane_backends = [EmulatorBackend(backwards, processors=1) for backwards in (False, True)]
    hardware = {"form": form, "lanes": 1, "block_size": block_size}
    check(lane_backends, "rosenbrock", hardware, dim=3, algorithm=algorithm, generations=25)


@pytest.mark.parametrize("form", GPU_FORMS)
@pytest.mark.one_in(2)
@pytest.mark.long
def test_block_sizes(lane_backends, form):
    for block_size in (96, 160, 256, 1024):
        hardware = {"form": form, "lanes": 2, "block_size": block_size}
        check(lane_backends, "sphere", hardware, dim=7, algorithm=sso.SSO(pop=45), generations=3)


@pytest.mark.parametrize("form", ["staged", "sweeping", "streaming"])
def test_a_population_larger_than_a_block_and_a_grid(lane_backends, form):
    hardware = {"form": form, "lanes": 2, "block_size": 32}
    check(lane_backends, "sphere", hardware, dim=7, algorithm=sso.SSO(pop=4133), generations=2)


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.one_in(2)
@pytest.mark.long
def test_objectives_on_the_default_form(lane_backends, name):
    found = check(lane_backends, name, {}, dim=50, algorithm=sso.SSO(pop=13))
    assert found.engine == "fused"


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.long
def test_objectives_on_the_flat_form(cpu, name):
    assert check([cpu], name, {}, dim=50, algorithm=sso.SSO(pop=37)).form == "flat"


@pytest.mark.parametrize("name", ["griewank", "powell", "schwefel-1.2"])
@pytest.mark.one_in(2)
@pytest.mark.long
def test_each_kind_of_objective_shifted_in_float64(every_form, name):
    backend = every_form.pop("backend")
    settings = {"algorithm": sso.SSO(pop=5), "dtype": "float64", "shift": 2}
    check([backend], name, {**every_form, "lanes": 4}, dim=33, **settings)


@pytest.mark.parametrize("dim", [1, 31, 33, 1025])
@pytest.mark.long
def test_awkward_sizes(lane_backends, cpu, dim):
    for pop in (1, 33):
        for generations in (0, 3):
            settings = {"dim": dim, "algorithm": sso.SSO(pop=pop), "generations": generations}
            check([*lane_backends, cpu], "ackley", {}, **settings)


@pytest.mark.parametrize("name", ["rosenbrock", "powell"])
@pytest.mark.long
def test_terms_that_straddle_the_spans_of_a_long_row(lane_backends, cpu, name):
    for dim in (2049, 2051, 3072, 4095):
        check([*lane_backends, cpu], name, {}, dim=dim, algorithm=sso.SSO(pop=3), generations=2)


@pytest.mark.long
def test_a_window_of_three_variables(every_form, tmp_path):
    objective = tmp_path / "window.cu"
    objective.write_text(
        "DEVICE real term(real a, real b, real c, int i, int dim) { return (a - b) * c + i; }\n"
        "DEVICE real finish(real sum, int dim) { return sum; }\n"
    )
    backend = every_form.pop("backend")
    found = check([backend], objective, {**every_form, "lanes": 2}, bounds=(-1, 1), dim=17)
    x = found.x.astype(np.float64)
    assert found.fun == pytest.approx(((x[:-2] - x[1:-1]) * x[2:] + np.arange(15)).sum(), rel=1e-6)


@pytest.mark.parametrize("form", GPU_FORMS)
@pytest.mark.long
def test_the_ring_rule_across_warps_and_blocks(lane_backends, form):
    check(lane_backends, "sphere", {"form": form, "lanes": 2}, dim=13, algorithm=Ring(pop=150))


@pytest.mark.parametrize(
    "algorithm", [sso.SSO(pop=1100), sso.SequentialSSO(pop=1100), Ring(pop=1100)]
)
@pytest.mark.parametrize("runs", [1, 5])
def test_thread_counts(algorithm, runs):
    settings = {"dim": 50, "algorithm": algorithm, "generations": 5, "runs": runs, "seed": 1}
    expected = sso.minimize("sphere", **settings, backend="cpu", threads=1)
    for threads in (2, 3, 7):
        for engine in ["fused"] if algorithm.sequential else ["fused", "staged"]:
            found = sso.minimize(
                "sphere", **settings, backend="cpu", engine=engine, threads=threads
            )
            assert_same_bits(found, expected)


def test_a_build_without_openmp():
    serial = sso.CpuBackend(threads=4, openmp=False)
    assert "-fopenmp" not in serial.compiler.flags
    assert serial.hardware.processors == 1
    check([serial], "rastrigin", {}, dim=50)


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang++ is not installed")
@pytest.mark.parametrize("dtype", DTYPES)
def test_another_compiler(monkeypatch, dtype):
    monkeypatch.setenv("CXX", "clang++")
    check([sso.CpuBackend()], "ackley", {}, dim=50, dtype=dtype)


def test_a_run_of_a_batch_equals_that_run_alone(every_form):
    settings = {"dim": 7, "algorithm": sso.SSO(pop=9), "generations": 8, "seed": 0, **every_form}
    batch = sso.minimize("sphere", **settings, runs=4, first_run=2**32 - 4)
    assert len(set(batch.run_fun)) == 4
    for k in range(4):
        alone = sso.minimize("sphere", **settings, first_run=2**32 - 4 + k)
        fields = ("run_x", "run_fun", "history")
        assert_same_bits(alone, {field: batch[field][k : k + 1] for field in fields}, fields)


@pytest.mark.parametrize("algorithm", [sso.SSO(pop=21), Ring(pop=21)])
def test_where_launches_end(every_form, monkeypatch, algorithm):
    backend = every_form.pop("backend")
    for steps in (1, 4, 100):
        monkeypatch.setattr(
            driver.Pace, "steps", property(lambda _, n=steps: n, lambda *_: None), False
        )
        check([backend], "sphere", every_form, dim=13, algorithm=algorithm, generations=10)


def test_a_longer_run_begins_as_a_shorter_one(backend):
    short, long = (
        sso.minimize("sphere", dim=50, generations=count, seed=1, backend=backend)
        for count in (40, 90)
    )
    np.testing.assert_array_equal(long.history[:, :41], short.history)


def test_the_number_of_multiprocessors():
    backends = [EmulatorBackend(processors=count) for count in (1, 200)]
    check(backends, "sphere", {}, dim=7, algorithm=sso.SSO(pop=9), runs=5)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("pop", "dim", "runs", "generations"),
    [(100, 50, 300, 1000), (10_000, 50, 1, 300), (30_011, 517, 1, 10), (1500, 3, 70, 1100)],
)
def test_full_sized_jobs_on_a_gpu(pop, dim, runs, generations):
    settings = {"dim": dim, "algorithm": sso.SSO(pop=pop), "runs": runs, "generations": generations}
    expected = sso.minimize("rosenbrock", **settings, seed=1, backend="cpu")
    for hardware in (
        {},
        {"form": "sweeping"},
        {"form": "streaming"},
        {"engine": "staged", "block_size": 1024},
    ):
        found = sso.minimize("rosenbrock", **settings, seed=1, backend="cuda", **hardware)
        assert_same_bits(found, expected, context=str(hardware))


@pytest.mark.parametrize("blocks", [1, 8, 2])
@pytest.mark.one_in(2)
@pytest.mark.long
def test_cluster_sizes(lane_backends, monkeypatch, blocks):
    """Slots are left empty, and so are whole warps."""
    skip_without_clusters(blocks, lane_backends[0].hardware)
    candidates = Cluster.candidates

    def of_this_size(*given):
        return [plan for plan in candidates(*given) if plan.cluster == blocks]

    monkeypatch.setattr(Cluster, "candidates", of_this_size)
    for pop in (5, 150):
        _choose_plan.cache_clear()
        hardware = {"form": "cluster", "lanes": 2, "block_size": 320}
        settings = {"dim": 13, "algorithm": sso.MultiscaleSSO(pop), "generations": 10 + blocks}
        check(lane_backends, "rosenbrock", hardware, **settings)
    _choose_plan.cache_clear()


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("pop", "dim", "runs"),
    [(100, 50, 1), (100, 50, 14), (100, 50, 700), (300, 99, 40), (9000, 20, 1)],
)
def test_full_sized_multiscale_jobs_on_a_gpu(pop, dim, runs):
    settings = {"dim": dim, "algorithm": sso.MultiscaleSSO(pop), "runs": runs, "shift": 1}
    settings["generations"] = 1000 if runs > 1 or pop > 100 else 50_000
    expected = sso.minimize("rosenbrock", **settings, seed=1, backend="cpu")
    for _ in range(5):
        assert_same_bits(sso.minimize("rosenbrock", **settings, seed=1, backend="cuda"), expected)


@pytest.mark.gpu
@pytest.mark.parametrize("seed", range(24))
def test_random_jobs_on_a_gpu(seed):
    rng = np.random.default_rng(seed)
    pop, dim, runs = (int(np.exp(rng.uniform(0, np.log(most)))) for most in (2000, 600, 20))
    algorithm = (Ring, sso.SSO, sso.MultiscaleSSO, sso.SSO)[seed % 4](pop=pop)
    settings = {"dtype": DTYPES[seed % 3 == 0], "shift": seed if seed % 5 == 0 else None}
    name = list(FORMULAS)[seed % len(FORMULAS)]
    check(["cuda"], name, {}, dim=dim, algorithm=algorithm, runs=runs, generations=20, **settings)
