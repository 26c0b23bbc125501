"""The searches do what their definitions say, on any hardware."""

import itertools

import numpy as np
import pytest

import sso
from sso.discrete.local_search import plan
from sso.discrete.local_search.program import Variant
from sso.discrete.program import Program
from sso.discrete.request import LaunchOptions, check_request
from sso.discrete.solve import source_of
from sso.runtime.backend import Hardware
from sso.runtime.emulator import EmulatorBackend
from tests.support import problems
from tests.support.backends import quick_cpu, replace_cooperative_launches
from tests.support.problems import NAMES, assert_same_course, example

SMALL = (
    sso.HillClimb(2, steps=4),
    sso.Tabu(2, steps=3, restart=2),
    sso.ILS(2, steps=3, search="hill-climb"),
    sso.Memetic(3, steps=3, search="tabu", crossover=0.8),
)
BRIEFLY = {"generations": 3, "runs": 2, "seed": 5}
FORMS = {
    "warp": {"form": "warp"},
    "block": {"form": "block", "block_size": 96},
    "card": {"form": "card", "block_size": 64},
    "shared data": {"form": "block", "memory": "shared"},
}
EVERY_NEIGHBOURHOOD = ("qap", "atsp", "ppp", "golomb", "weierstrass")


@pytest.mark.parametrize(
    ("name", "neighbourhood", "neighbours", "tenure"),
    [
        ("qap of bytes, asymmetric", "swap", problems.swaps, 30),
        ("ppp", "flip-1", problems.flips(1), 25),
        ("ppp", "flip-2", problems.flips(2), 15),
    ],
)
def test_tabu_search_follows_brute_force(quick_backend, name, neighbourhood, neighbours, tenure):
    problem, steps, aspired = example(name), 12 if neighbourhood == "flip-2" else 40, 0
    for seed in range(3):
        x0 = problem.space.random(np.random.default_rng(seed))
        best, history, count = problems.reference_tabu(problem, neighbours, x0, steps, tenure)
        tabu = sso.Tabu(1, steps=1, neighbourhood=neighbourhood, tenure=tenure, restart=0)
        result = sso.solve(problem, tabu, x0=x0, generations=steps, backend=quick_backend)
        assert result.history[0].tolist() == history[: result.nit + 1]
        assert result.x.tolist() == best.tolist()
        aspired += count
    assert aspired


def test_the_tenure_is_random():
    problem = example("qap of bytes, asymmetric")
    common = {"x0": np.arange(19), "runs": 8, "generations": 99, "seed": 1, "backend": quick_cpu()}
    fixed, drawn = (
        sso.solve(problem, sso.Tabu(1, steps=1, tenure=t), **common) for t in (2, (0, 5))
    )
    assert len(np.unique(fixed.history, axis=0)) == 1 < len(np.unique(drawn.history, axis=0))


@pytest.mark.parametrize("name", ["tsp", "tsp of reals"])
def test_two_opt_from_coordinates_follows_brute_force(quick_backend, name):
    problem = example(name)
    climb = sso.HillClimb(restart=False)
    result = sso.solve(problem, climb, generations=50, backend=quick_backend)
    assert result.stopped_by == "local_optimum"
    assert result.x.tolist() == problems.reference_two_opt(problem, problem.start(), 999).tolist()


def test_a_long_tour_needs_no_matrix(quick_backend):
    problem = sso.TSP(np.random.default_rng(0).integers(0, 10**6, (3000, 2)), metric="EUC_2D")
    result = sso.solve(problem, sso.HillClimb(steps=1), generations=1, backend=quick_backend)
    assert result.nfev == 2 + 2999 * 2998 // 2
    assert result.fun < problem.cost(problem.start())
    assert result.memory_bytes < 100 * problem.n


@pytest.mark.parametrize("algorithm", ["hill-climb", "tabu", "ils", "memetic"])
@pytest.mark.long
def test_each_algorithm_finds_a_small_optimum(quick_backend, algorithm):
    a, b = np.random.default_rng(2).integers(0, 100, (2, 7, 7))
    own = example("own")
    cases = [(own, own.cost(own.args[0].clip(-4, 7))), (example("golomb"), 25)]
    for problem in (sso.QAP(a, b + b.T), sso.TSP(distances=a)):
        cases.append((problem, min(map(problem.cost, itertools.permutations(range(7))))))
    for problem, best in cases:
        result = sso.solve(problem, algorithm, target=best, seed=1, backend=quick_backend)
        assert result.fun == best == problem.cost(result.x), problem


@pytest.mark.long
def test_a_perceptron_is_solved_and_weierstrass_converges(quick_backend):
    problem = sso.load("ppp:41x39", index=1)
    result = sso.solve(problem, seed=1, backend=quick_backend)
    assert (result.fun, result.stopped_by, result.success) == (0, "optimum", True)
    products = problem.matrix @ (2 * result.x - 1)
    assert np.bincount(products, minlength=40).tolist() == problem.histogram.tolist()

    problem = example("weierstrass")
    climb = sso.HillClimb(1, steps=150)
    result = sso.solve(problem, climb, generations=1, seed=1, backend=quick_backend)
    assert result.x == pytest.approx(problem.optimum, abs=1e-7)
    same = sso.evaluate("weierstrass", [result.x - problem.optimum], dtype="float64")
    assert result.fun == pytest.approx(same[0], abs=1e-12)


def compare(name, backends, forms, algorithms=SMALL, reference=None):
    for algorithm in algorithms:
        call = {"problem": example(name), "algorithm": algorithm, **BRIEFLY}
        expected = sso.solve(**call, backend=reference or quick_cpu())
        for backend, form in itertools.product(backends, forms):
            result = sso.solve(**call, backend=backend, **form)
            assert_same_course(result, expected, f"{algorithm} {form}")


@pytest.mark.parametrize(
    ("name", "form"),
    [
        *((name, "block") for name in EVERY_NEIGHBOURHOOD),
        *(("qap", form) for form in ("warp", "card", "shared data")),
    ],
)
@pytest.mark.long
def test_emulated_teams_follow_the_cpu(name, form):
    compare(name, [EmulatorBackend(), EmulatorBackend(backwards=True)], [FORMS[form]], SMALL[1::2])


@pytest.mark.gpu
@pytest.mark.parametrize("name", NAMES)
def test_the_gpu_follows_the_cpu(cpu, name):
    longer = [sso.HillClimb(steps=30), sso.Tabu(40, steps=25), sso.Memetic(40, steps=10)]
    compare(name, [sso.choose_backend("cuda")], FORMS.values(), [*SMALL, *longer], cpu)


@pytest.mark.gpu
@pytest.mark.parametrize("form", ["block", "card"])
@pytest.mark.parametrize("size", ["a workspace beyond shared memory", "over 2^30 moves"])
def test_the_gpu_follows_the_cpu_on_large_instances(cpu, size, form):
    draw = np.random.default_rng(0)
    if size == "over 2^30 moves":
        problem, steps = sso.TSP(draw.integers(0, 10**6, (47_000, 2)), metric="EUC_2D"), 1
    else:
        problem, steps = sso.QAP(*draw.integers(0, 100, (2, 400, 400))), 20
    call = {"algorithm": sso.Tabu(1, steps=steps), "generations": 1, "seed": 1}
    result = sso.solve(problem, **call, backend="cuda", form=form)
    assert_same_course(result, sso.solve(problem, **call, backend=cpu))


@pytest.mark.parametrize("form", ["block", "card"])
@pytest.mark.long
def test_threads_change_nothing(form):
    compare("qap", [sso.CpuBackend(threads=3)], [{"form": form}])


def test_launches_of_one_step_change_nothing(lane_backends, monkeypatch):
    expected = [sso.solve(example("qap"), each, backend=quick_cpu(), **BRIEFLY) for each in SMALL]
    monkeypatch.setattr("sso.driver.SLICE_SECONDS", 1e-12)
    monkeypatch.setattr(plan, "_BYTES_FOR_WORKSPACES", 5000)  # so that searches share workspaces
    for backend in (quick_cpu(), lane_backends[0]):
        for algorithm, unbroken in zip(SMALL, expected, strict=True):
            result = sso.solve(example("qap"), algorithm, backend=backend, **BRIEFLY)
            assert_same_course(result, unbroken)


def test_a_run_is_the_same_in_any_batch(quick_backend):
    call = {"algorithm": sso.Memetic(40, 2, 3), "generations": 5, "backend": quick_backend}
    batch = sso.solve(example("qap"), runs=3, **call)
    alone = sso.solve(example("qap"), first_run=2, seed=batch.seed, **call)
    assert alone.history[0].tolist() == batch.history[2].tolist()
    assert alone.x.tolist() == batch.run_x[2].tolist()
    assert alone.nfev == 16 + (16 + 2 * 32 + 2 * 40) * (1 + 3 * 55)


@pytest.mark.parametrize("n", [1, 2, 3])
def test_the_smallest_instances(quick_backend, n):
    matrix = np.arange(n * n).reshape(n, n) ** 2
    for problem in (sso.QAP(matrix, matrix + matrix.T), sso.TSP(distances=matrix)):
        best = min(map(problem.cost, itertools.permutations(range(n))))
        for algorithm in SMALL:
            assert sso.solve(problem, algorithm, seed=1, backend=quick_backend).fun == best
    assert sso.solve(f"golomb:{n + 1}", seed=1, backend=quick_backend).fun == [1, 3, 6][n - 1]


@pytest.mark.parametrize(
    ("moves", "searches", "form"),
    [(66, 8192, "warp"), (4950, 512, "block"), (4950, 1, "block"), (9 * 10**7, 1, "card")],
)
def test_the_layout_follows_the_neighbourhood(moves, searches, form):
    gpu, instance = Hardware(32, 132, 228 * 1024, cooperative=True), example("qap").instance(True)
    variant = plan.choose_variant(instance, gpu, moves, searches, LaunchOptions())
    planned = plan.Plan(instance, None, variant, True, gpu, None, moves, moves, searches)
    assert plan.Job(planned, Program(None, None, workspace_bytes=4096, tabu_slots=0)).form == form
    assert (variant == Variant(shared_workspace=True)) == (form != "card")


def test_a_workspace_beyond_shared_memory_changes_nothing(monkeypatch):
    monkeypatch.setattr(plan, "_SHARED_BYTES_TAKEN", 228 * 1024 - 200)  # x fits, but no notes
    emulator = EmulatorBackend()
    compare("qap", [emulator], [FORMS["block"]], SMALL[1:2])
    request = check_request(example("qap"), SMALL[1], **FORMS["block"])
    assert "SHARED_WORKSPACE = true" in source_of(request, emulator.hardware)
    assert "SHARED_WORKSPACE = false" in source_of(request, emulator.hardware, emulator)


def test_a_refused_cooperative_launch_falls_back(monkeypatch):
    def refuse(*launch):
        raise sso.LaunchRefusedError("the GPU is shared")

    replace_cooperative_launches(monkeypatch, refuse)
    monkeypatch.setattr(plan, "_BARRIERS_OF_GPU", -1000)
    compare("qap", [EmulatorBackend()], [{}], SMALL[:1])
    with pytest.raises(sso.LaunchRefusedError):
        compare("qap", [EmulatorBackend()], [{"form": "card"}], SMALL[:1])
