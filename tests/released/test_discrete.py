"""`solve` keeps what users of b3a38f9 hold: a seed's bits, checkpoints, and problems' files."""

import json
import pickle
import shutil

import pytest

import sso
from tests.released import discrete_cases as cases
from tests.released.discrete_cases import ALGORITHMS, FOLDER, PROBLEMS, outcome_of, solve
from tests.support.backends import quick_cpu

PINNED = json.loads((FOLDER / "outcomes.json").read_text())


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.lightly_optimised
def test_a_seed_keeps_its_bits(quick_backend, name):
    problem = PROBLEMS[name]()
    for label, algorithm in ALGORITHMS[name].items():
        result = solve(problem, algorithm, backend=quick_backend)
        assert outcome_of(result) == PINNED[f"{name} {label}"], label


@pytest.mark.lightly_optimised
def test_pickled_problems_load_with_what_they_had_worked_out():
    for name, problem in pickle.loads((FOLDER / "problems.pickle").read_bytes()).items():
        label = "aco" if "aco" in ALGORITHMS[name] else "tabu"
        result = solve(problem, ALGORITHMS[name][label], backend=quick_cpu())
        assert outcome_of(result) == PINNED[f"{name} {label}"]


def resume(problem, algorithm, file, backend):
    seen = []
    result = solve(
        problem, algorithm, checkpoint=file, backend=backend, callback=lambda r: seen.append(r.nit)
    )
    assert seen == list(range(cases.SAVED_AT + 1, cases.GENERATIONS + 1)), "it began afresh"
    return outcome_of(result)


@pytest.mark.parametrize(("name", "label"), cases.CHECKPOINTS)
@pytest.mark.lightly_optimised
def test_a_checkpoint_goes_on_to_the_bits_of_an_unbroken_run(quick_backend, tmp_path, name, label):
    file = shutil.copy(FOLDER / f"{name}-{label}.npz", tmp_path)
    outcome = resume(PROBLEMS[name](), ALGORITHMS[name][label], file, quick_backend)
    assert outcome == PINNED[f"{name} {label}"]


@pytest.mark.lightly_optimised
def test_a_checkpoint_goes_on_if_its_problem_includes_our_headers(tmp_path):
    file = shutil.copy(FOLDER / "headers-tabu.npz", tmp_path)
    problem = cases.cut_including(tmp_path, *cases.OUR_HEADERS)
    assert resume(problem, ALGORITHMS["custom"]["tabu"], file, quick_cpu()) == PINNED["custom tabu"]


def test_a_checkpoint_is_refused_after_an_edit_of_the_users_header(tmp_path):
    file = shutil.copy(FOLDER / "custom-memetic.npz", tmp_path)
    (tmp_path / "pull.cuh").write_text((FOLDER / "pull.cuh").read_text().replace("!=", "=="))
    edited = cases.cut(shutil.copy(FOLDER / "cut.cu", tmp_path))
    with pytest.raises(sso.CheckpointError, match="differs in its data"):
        solve(edited, ALGORITHMS["custom"]["memetic"], checkpoint=file, backend=quick_cpu())


@pytest.mark.parametrize("file", ["offered_names.cuh", "own_words.cuh"])
@pytest.mark.lightly_optimised
def test_a_problems_file_keeps_our_names_and_its_own(quick_backend, tmp_path, file):
    problem = cases.cut_including(tmp_path, FOLDER / file)
    result = solve(problem, ALGORITHMS["custom"]["tabu"], backend=quick_backend)
    assert outcome_of(result) == PINNED["custom tabu"]
