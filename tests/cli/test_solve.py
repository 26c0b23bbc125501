import json

import numpy as np
import pytest

import sso
from sso.cli.main import main
from tests.discrete.formats.test_orlib import COUNTED
from tests.support.problems import NEAREST, example


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sso.save(example("qap"), "small.dat")
    sso.save(sso.TSP(example("tsp").coordinates[:20], metric="EUC_2D"), "small.tsp.gz")

    def run(line):
        status = main(line.split())
        return (status, *capsys.readouterr())

    return run


def test_solve_equals_the_function(command):
    flags = "--algorithm tabu --pop 3 --tenure 2,5 --generations 4 --runs 2 --seed 1 --json"
    status, out, err = command(f"solve small.dat {flags}")
    expected = sso.solve("small.dat", sso.Tabu(3, tenure=(2, 5)), generations=4, runs=2, seed=1)
    assert (status, err) == (0, "")
    assert json.loads(out)["run_x"] == expected.run_x.tolist()


def test_a_saved_tour_is_scored_plotted_and_started_from(command, tmp_path):
    flags = "--steps 5 --generations 3 --out best.tour --plot-tour tour.svg --plot curve.svg"
    length = json.loads(command(f"solve small.tsp.gz {flags} --json")[1])["fun"]
    assert command("score small.tsp.gz best.tour") == (0, f"{length}\n", "")
    assert json.loads(command("score small.tsp.gz best.tour --json")[1])["fun"] == length
    assert f"length {length:,}" in (tmp_path / "tour.svg").read_text()
    assert "searches" in (tmp_path / "curve.svg").read_text()
    assert (
        f" {length}\n" in command("solve small.tsp.gz --x0 best.tour --kick 2 --generations 0")[1]
    )


def test_a_knapsack_is_solved_saved_and_scored(command, tmp_path):
    (tmp_path / "two.txt").write_text(COUNTED)
    flags = "--generations 3 --out best.txt --plot curve.svg --json"
    result = json.loads(command(f"solve two.txt --index 1 {flags}")[1])
    assert (result["x"], result["fun"], result["bound"]) == ([1, 1, 0, 0], 17, 20.5)
    assert "ants" in (tmp_path / "curve.svg").read_text()
    assert command("score two.txt best.txt --index 1") == (0, "17\n", "")
    (tmp_path / "all.txt").write_text("1 1 1 1")
    status, out, _ = command("score two.txt all.txt --index 1")
    assert (status, out) == (1, "-inf The items weigh 6 in constraint 0, whose capacity is 3.\n")


def test_a_custom_problem(command, tmp_path):
    (tmp_path / "nearest.cu").write_text(NEAREST)
    np.savetxt("wanted.csv", [3, -1, 9])
    (tmp_path / "x.txt").write_text("3 0 5")
    assert command("score nearest.cu x.txt --n 3 --args wanted.csv --bounds 0 5")[1] == "17\n"


def test_marks_that_are_no_ruler_fail(command, tmp_path):
    (tmp_path / "marks.txt").write_text("0 1 2")
    status, out, _ = command("score golomb:3 marks.txt")
    assert status == 1
    assert "no Golomb ruler" in out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve none.tsp", "cannot read none.tsp"),
        ("solve small.dat --algorithm pso", "unknown algorithm"),
        ("solve small.dat --algorithm tabu --kick 3", "add --algorithm ils"),
        ("solve small.dat --out small.dat", "would replace small.dat"),
        ("solve small.dat --out a --checkpoint a", "would replace a"),
        ("solve small.dat --out none/best.sln", "cannot write"),
        ("solve small.dat --plot-tour tour.png", "needs cities"),
        ("solve small.dat --n 3", "only for a problem in a .cu file"),
        ("solve small.dat --algorithm aco", "aco solves knapsacks and tours"),
        ("solve small.dat --roulette prefix-sum", "add --algorithm aco"),
        ("solve mine.cu", "--n"),
        ("score small.dat small.tsp.gz", "is not a number"),
    ],
)
def test_mistakes(command, line, cause):
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert cause in err


@pytest.mark.parametrize(
    ("words", "kernel"),
    [
        ("golomb:8", "advance_walks"),
        ("--backend cpu ppp:7x7 --algorithm tabu --neighbourhood flip-2", "advance_walks"),
        ("small.tsp.gz", "advance_ants"),
        ("small.tsp.gz --algorithm ils --form block", "advance_walks"),
        ("mine.cu --n 5", "advance_walks"),
    ],
)
def test_render_covers_local_search_and_the_ants(command, tmp_path, words, kernel):
    (tmp_path / "mine.cu").write_text(
        "struct Problem : Basics {\n    DEVICE Cost cost() const { return x[0]; }\n"
        "    DEVICE Change change(Swap move, Change bar) const { return 0; }\n};\n"
    )
    status, source, _ = command(f"render {words}")
    assert (status, f"void {kernel}(" in source) == (0, True)
    assert '#include "' not in source
