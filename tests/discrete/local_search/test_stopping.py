"""What ends a call of `solve`, and how it is resumed."""

import shutil
import signal

import numpy as np
import pytest

import sso
from sso.discrete.local_search.plan import Job
from tests.support.backends import quick_cpu
from tests.support.common import FILES
from tests.support.problems import assert_same_course, example

TABU = sso.Tabu(2, steps=2, tenure=(2, 6), restart=0)
IN_A_GENERATION = 2 * (1 + 2 * 55)


def solve(backend, algorithm=TABU, name="qap", **settings):
    return sso.solve(example(name), algorithm, **{"seed": 3, "backend": backend, **settings})


@pytest.mark.parametrize("name", ["qap beyond 2^53", "tsp of reals"])
def test_the_result(quick_backend, name):
    problem, result = example(name), solve(quick_backend, name=name, generations=5, runs=3)
    assert result.run_fun.tolist() == [problem.cost(x) for x in result.run_x]
    assert result.fun == problem.cost(result.x) == result.run_fun.min()
    assert type(result.fun) is (int if "qap" in name else float)
    assert (np.diff(result.history) <= 0).all()
    assert result.history[:, -1].tolist() == result.run_fun.tolist()
    assert (result.nit, result.success, result.stopped_by) == (5, True, "generations")
    assert result.to_json()["fun"] == result.fun
    assert result.summary()["runs"] == 3
    assert "tabu, pop 2" in repr(result)


def test_a_long_history_is_thinned():
    result, every = solve(quick_cpu(), generations=2100), solve(quick_cpu(), generations=1000)
    assert result.history_generations.tolist() == list(range(0, 2101, 4))
    assert result.history[0, :251].tolist() == every.history[0, ::4].tolist()


def test_target_and_patience_end_each_run_in_its_own_generation(quick_backend):
    whole = solve(quick_backend, generations=60, runs=6).history
    target = whole[:, 10].max()
    result = solve(quick_backend, generations=60, runs=6, target=target)
    assert result.run_nit.tolist() == (whole <= target).argmax(axis=1).tolist()
    assert result.run_evals_to_target.tolist() == (2 + result.run_nit * IN_A_GENERATION).tolist()
    assert "6 of 6 runs" in result.message
    result = solve(quick_backend, generations=60, runs=6, patience=3)
    assert result.run_nit.tolist() == (3 + (whole[:, 3:] == whole[:, :-3]).argmax(axis=1)).tolist()
    assert result.run_stopped_by == ["patience"] * 6


def test_a_target_keeps_all_its_digits():
    call = {"name": "qap beyond 2^53", "generations": 3}
    best = solve(quick_cpu(), **call).fun
    assert best > 2**53
    assert solve(quick_cpu(), target=best, **call).stopped_by == "target"
    assert solve(quick_cpu(), target=best - 1, **call).stopped_by == "generations"


@pytest.mark.parametrize(
    ("budget", "spent"), [(2, 2), (105, 4), (114, 114), (224, 224), (340, 336)]
)
def test_max_evals_shortens_the_last_generation(quick_backend, budget, spent):
    result = solve(quick_backend, max_evals=budget)
    assert (result.nfev, result.stopped_by) == (spent, "max_evals")
    one_step = sso.Tabu(2, steps=1, tenure=TABU.tenure, restart=0)
    if spent in (2, 114):
        assert result.fun == solve(quick_backend, one_step, generations=spent // 100).fun


def test_max_time_cuts_a_generation_short_and_keeps_its_finds(quick_backend):
    result = solve(quick_backend, sso.Tabu(2, steps=2**29), max_time=0.1)
    assert (result.stopped_by, result.nit, result.success) == ("max_time", 0, True)
    assert result.fun == result.history[0, -1] < solve(quick_backend, generations=0).fun


def test_the_callback():
    seen = []

    def callback(so_far):
        seen.append((so_far.nit, so_far.fun))
        return so_far.nit == 6

    result = solve(quick_cpu(), generations=99, callback=callback, callback_every=3)
    assert seen == [(3, result.history[0, 3]), (6, result.fun)]
    assert (result.stopped_by, result.success) == ("callback", False)


def test_x0_is_a_start():
    best = solve(quick_cpu(), "memetic", generations=20)
    result = solve(quick_cpu(), "ils", x0=[np.arange(11), best.x], generations=0)
    assert result.x.tolist() == best.x.tolist()


@pytest.mark.parametrize(
    "algorithm", [TABU, sso.HillClimb(2, steps=3), sso.Memetic(40, 3, 2, restart=2)], ids=str
)
def test_a_resumed_call_equals_an_unbroken_one(quick_backend, tmp_path, algorithm):
    file = tmp_path / "state.npz"
    first = solve(quick_cpu(), algorithm, generations=2, runs=3, checkpoint=file, seed=None)
    for limit in ({"max_evals": 6000, "generations": 7}, {"generations": 9}, {"generations": 9}):
        result = solve(quick_backend, algorithm, runs=3, checkpoint=file, seed=None, **limit)
        assert_same_course(result, solve(quick_cpu(), algorithm, runs=3, seed=first.seed, **limit))


def test_runs_that_ended_apart_go_on(tmp_path):
    call = {"generations": 30, "runs": 5}
    early = solve(quick_cpu(), patience=2, checkpoint=tmp_path / "state.npz", **call)
    assert len(set(early.run_nit)) > 1
    result = solve(quick_cpu(), checkpoint=tmp_path / "state.npz", **call)
    assert_same_course(result, solve(quick_cpu(), **call))


@pytest.mark.usefixtures("usual_ctrl_c")
def test_ctrl_c_within_a_generation(quick_backend, tmp_path, monkeypatch):
    call, launch = {"generations": 6, "checkpoint": tmp_path / "state.npz"}, Job.launch_walks

    def interrupted(job, state):
        launch(job, state)
        if state.arguments.generation == 3:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr("sso.driver.SLICE_SECONDS", 1e-12)
        patch.setattr(Job, "launch_walks", interrupted)
        result = solve(quick_backend, **call)
    assert (result.interrupted, result.success, result.nit) == (True, False, 2)
    assert 2 + 2 * IN_A_GENERATION < result.nfev < 2 + 3 * IN_A_GENERATION
    assert_same_course(solve(quick_backend, **call), solve(quick_backend, generations=6))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "qap with negatives"}, "differs in its data"),
        ({"algorithm": "ils"}, "its algorithm is tabu"),
        ({"algorithm": sso.Tabu(2, steps=2, tenure=3)}, "its tenure is"),
        ({"seed": 4}, "its seed is 3"),
        ({"runs": 2}, "its runs is 1"),
        ({"x0": np.arange(11)}, "differs in its x0"),
        ({"generations": 2}, "it is at generation 3"),
        ({"max_evals": 100}, "it has made 668 evaluations"),
    ],
)
def test_another_calls_checkpoint_is_refused_and_kept(tmp_path, change, cause):
    call = {"generations": 3, "checkpoint": tmp_path / "state.npz"}
    solve(quick_cpu(), **call)
    before = call["checkpoint"].read_bytes()
    with pytest.raises(sso.CheckpointError, match=cause):
        solve(quick_cpu(), **{**call, **change})
    assert call["checkpoint"].read_bytes() == before


def test_a_checkpoint_of_minimize_is_refused(tmp_path):
    file = shutil.copy(FILES / "checkpoint-v1.npz", tmp_path)
    with pytest.raises(sso.CheckpointError, match="no checkpoint of `solve`"):
        solve(quick_cpu(), checkpoint=file)


def test_format_version_1_opens_with_the_settings_that_it_was_given(tmp_path, monkeypatch):
    file = shutil.copy(FILES / "search-checkpoint-v1.npz", tmp_path)
    rows = np.arange(64).reshape(8, 8)
    call = {"problem": sso.QAP(rows % 7, (rows + rows.T) % 11), "runs": 2, "backend": quick_cpu()}
    with monkeypatch.context() as patch:
        patch.delattr("sso.discrete.problems.qap.affordable_steps")  # today's defaults
        result = sso.solve(algorithm=sso.Tabu(2), generations=6, checkpoint=file, **call)
    settings = {name: value for name, value in result.algorithm.items() if name != "name"}
    unbroken = sso.solve(algorithm=sso.Tabu(**settings), generations=6, seed=11, **call)
    assert_same_course(result, unbroken)
