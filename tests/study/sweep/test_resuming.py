"""Whatever ends a sweep, the same command ends with the values of an unbroken one."""

import errno
import io
import json
import shutil
import signal

import pytest

import sso
from sso.cli.main import main
from sso.study.sweep.folder import Folder, Shard
from tests.released.record_studies import STUDIES
from tests.support.common import FILES, assert_same_bits, run_python, sphere
from tests.support.studies import TINY, hooked_study, quickly, replays_of, rows_of, values_of

pytestmark = pytest.mark.lightly_optimised

SIX = TINY | {"seed": [1, 2, 3], "cw": [0.1, 0.3]}


@pytest.fixture
def unbroken(tmp_path):
    quickly(SIX, tmp_path / "unbroken")
    return values_of(tmp_path / "unbroken")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_after_a_kill(tmp_path, out):
    study = hooked_study(tmp_path, seed=[1, 2, 3, 4])
    hook = f"3 2 {signal.SIGKILL:d} {tmp_path}/done"
    assert run_python("-m", "sso", "sweep", study, "--out", out, HOOK=hook).returncode == -9
    assert quickly(study, out).computed == 2
    quickly(study, tmp_path / "unbroken")
    assert values_of(out) == values_of(tmp_path / "unbroken")


@pytest.mark.usefixtures("usual_ctrl_c")
@pytest.mark.parametrize("checkpoint", [False, True])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_and_exits(number, checkpoint, tmp_path, out, monkeypatch):
    study = hooked_study(tmp_path, seed=[1, 2, 3], checkpoint=checkpoint)
    monkeypatch.setenv("HOOK", f"2 3 {number:d} {tmp_path}/done")
    assert main(["sweep", str(study), "--out", str(out)]) == 128 + number
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    assert [row["seed"] for row in rows_of(out)] == ["1", "1"]
    assert len(list(out.glob("journal/*.npz"))) == checkpoint

    # From a checkpoint, the first generations do not run again.
    monkeypatch.setenv("HOOK", f"2 1 0 {tmp_path}/again")
    assert quickly(study, out).computed == 2
    assert (tmp_path / "again").exists() != checkpoint
    assert not list(out.glob("journal/*.npz"))
    quickly(study, tmp_path / "unbroken")
    assert values_of(out) == values_of(tmp_path / "unbroken")


def test_after_a_full_disk(out, unbroken, tmp_path, monkeypatch):
    room = (tmp_path / "unbroken/journal/main.jsonl").stat().st_size - 1500
    usual_open = type(out).open

    class Filling(io.FileIO):
        def write(self, data):
            if (left := room - self.seek(0, io.SEEK_END)) <= 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[:left])

    def opening(path, mode="r", *more, **options):
        return Filling(path, "a+") if mode == "a+b" else usual_open(path, mode, *more, **options)

    with monkeypatch.context() as patch:
        patch.setattr(type(out), "open", opening)
        with pytest.raises(sso.StudyError, match=r"No space left.*same command goes on"):
            quickly(SIX, out)
    assert quickly(SIX, out).computed == 2
    assert values_of(out) == unbroken


def test_damage_costs_only_the_damaged_cell(out, unbroken):
    quickly(SIX, out)
    journal = out / "journal/main.jsonl"
    journal.write_bytes(journal.read_bytes().replace(b'"fun": [', b'"fun": [1', 1))
    (out / "sweep.json").write_text("{")
    (out / "results.csv").unlink()
    with pytest.warns(sso.StudyWarning, match="1 damaged line"):
        assert quickly(SIX, out).computed == 1
    assert values_of(out) == unbroken


def test_added_levels_and_runs_compute_only_what_is_new(out, unbroken, tmp_path):
    quickly(TINY | {"runs": 1, "seed": 2}, out)
    (out / "report.md").write_text("# Study\n\nOf one run.")
    assert quickly(TINY | {"runs": 1, "seed": [2, 1], "cw": [0.3, 0.1]}, out).computed == 3
    assert "Of one run" not in (out / "report.md").read_text()
    assert quickly(SIX, out).computed == 6
    assert quickly(SIX, out).computed == 0
    assert values_of(out) == unbroken
    lines = map(json.loads, (out / "journal/main.jsonl").read_text().splitlines())
    assert sum(line.get("runs", 0) for line in lines) == 12
    pieced, whole = (
        next(sso.read_cells(each, cw=0.1, seed=1)) for each in (out, tmp_path / "unbroken")
    )
    assert_same_bits(pieced, whole)


def test_a_seed_is_drawn_once(out):
    unseeded = {name: each for name, each in TINY.items() if name != "seed"}
    quickly(unseeded, out)
    assert quickly(unseeded | {"cw": [0.1, 0.3]}, out).computed == 1
    assert len({row["seed"] for row in rows_of(out)}) == 1
    with pytest.raises(sso.SettingError, match="set seed"):
        quickly(unseeded, out, shard="1/2")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"generations": 7}, "generations was 6, and is now 7"),
        ({"cp": 0.5}, r"cp was 0\.6, and is now 0\.5"),
        ({"seed": [1, 3]}, "seed was 2, and is now 1, 3"),
        ({"objective": "ackley"}, "objective was sphere, and is no longer there"),
        ({"runs": 1}, "runs was at least 2, and is now 1"),
    ],
)
def test_a_changed_setting_is_refused(out, change, cause):
    quickly(TINY, out)
    before = (out / "results.csv").read_bytes()
    with pytest.raises(sso.StudyError, match=cause):
        quickly(TINY | change, out)
    assert (out / "results.csv").read_bytes() == before


def test_a_changed_function_is_refused(out):
    def study(scale):
        calls = []

        def bowl(x):
            calls.append(x)
            return scale * sphere(x)

        return TINY | {"objective": bowl, "bounds": (-1, 1), "vectorized": True}

    first = study(2)
    assert [quickly(each, out).computed for each in (first, first, study(2))] == [2, 0, 0]
    with pytest.raises(sso.StudyError, match="the objective bowl has changed"):
        quickly(study(3), out)


@pytest.mark.slow
def test_changed_data_of_a_problem_that_was_built_in_python_are_refused(out):
    def study(wanted):
        problem = sso.CustomProblem(STUDIES / "own-problem/nearest.cu", 2, [wanted], (0, 9))
        return {"problem": problem, "pop": 2, "generations": 1, "seed": 1, "backend": "cpu"}

    assert [quickly(study([3, 1]), out).computed for _ in range(2)] == [1, 0]
    with pytest.raises(sso.StudyError, match="the problem nearest with its data has changed"):
        quickly(study([3, 2]), out)


@pytest.mark.parametrize(("holder", "shard"), [(None, None), (None, "1/2"), (Shard(1, 2), "1/2")])
def test_a_folder_that_is_held_is_refused(out, holder, shard):
    with Folder(out).held(holder), pytest.raises(sso.StudyError, match=r"another sweep.*process"):
        quickly(TINY, out, shard=shard)


def test_other_work_and_later_formats_are_left_alone(out, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(sso.StudyError, match="would replace other work"):
        quickly(TINY, tmp_path)
    quickly(TINY, out)
    manifest = out / "sweep.json"
    manifest.write_text(manifest.read_text().replace('"version": 2', '"version": 3'))
    with pytest.raises(sso.StudyError, match="format version 3"):
        quickly(TINY, out)


@pytest.mark.parametrize("version", [1, 2])
def test_a_folder_of_each_format_opens(version):
    (cell,) = sso.read_cells(FILES / f"study-v{version}", seed=2)
    call = {"dim": 3, "generations": 6, "runs": 2, "seed": 2, "backend": "cpu"}
    assert_same_bits(cell, sso.minimize("sphere", algorithm=sso.SSO(8), **call))
    assert cell.cell == list(sso.Study(**TINY).cells())[1].key


def test_a_folder_of_format_2_goes_on(out, unbroken):
    shutil.copytree(FILES / "study-v2", out)
    assert quickly(SIX, out).computed == 4
    assert values_of(out) == unbroken
    assert replays_of(out)[0].startswith("the version of cuda-sso has changed")


def test_shards_share_a_folder(out, unbroken):
    with Folder(out).held(Shard(0, 2)):
        assert quickly(SIX, out, shard="1/2").pending == 3
    found = quickly(SIX, out, shard="2/2")
    assert (found.computed, found.pending) == (3, 0)
    assert values_of(out) == unbroken


def test_shards_from_elsewhere_merge(out, unbroken, tmp_path):
    folders = [tmp_path / name for name in "abc"]
    for folder, shard in zip(folders, ("0/3", "1/3", "1/2"), strict=True):
        quickly(SIX, folder, shard=shard)
    assert quickly(SIX, out, merge=folders).computed == 1
    assert values_of(out) == unbroken
    quickly(SIX | {"dim": 2}, tmp_path / "foreign")
    with pytest.raises(sso.StudyError, match="dim was 2"):
        quickly(SIX, out, merge=[tmp_path / "foreign"])
    assert quickly(SIX, out).computed == 0
