"""Which changes of the kernels a calibration outlives. The edits are real, in a copy of them."""

import json
import shutil

import pytest

import sso
from sso.continuous.mappings import known_answers
from sso.continuous.mappings.calibration import VERSION, encode, exported_profile, read_profiles
from sso.continuous.request import make_request
from tests.released import calibration_cases as cases
from tests.support.common import FILES, ROOT, run_script

pytestmark = pytest.mark.lightly_optimised

RULE, OBJECTIVE = "kernels/swarm/rules/sso.cu", "kernels/objectives/rastrigin.cu"
HEADER, ENGINE = "kernels/common/philox.cuh", "kernels/swarm/engines/staged.cu"
TEMPLATE = "templates/swarm.cu.j2"

# A file, a pattern in it, and the replacement.
CHANGE_RESULTS = [
    (RULE, r"v\.pbest", "v.gbest"),
    (OBJECTIVE, r"x \* x", "x * x * x * x"),
    (HEADER, "0xD2511F53", "0xD2511F55"),
]

# It makes each edit, asks for advice and undoes the edit. It prints what came of each.
_SCRIPT = """
import json, pathlib, re, warnings, sso
from sso.continuous.mappings import known_answers
warnings.simplefilter("error")
run = known_answers._Test.run
known_answers._Test.run = lambda test: (runs.append(test), run(test))[1]
for name, pattern, replacement in {edits!r}:
    path, runs = pathlib.Path(name), []
    path.touch()
    before = path.read_text()
    edited, count = re.subn(pattern, replacement, before)
    assert count, name
    path.write_text(edited)
    try:
        said = sso.advise(**{question!r}, calibration={calibration!r}).mapping
    except sso.CalibrationError as error:
        said = str(error)
    path.write_text(before)
    print(json.dumps([said, len(runs)]))
"""


@pytest.fixture
def after_edits(tmp_path):
    """For each edit, the mapping or the refusal, and how many known-answer tests ran."""
    for name in ("sso", "kernels", "templates"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "sso" / "version.py").write_text('__version__ = "99.0"\n')

    def ask(question, calibration, edits):
        script = _SCRIPT.format(
            question=cases.QUESTIONS[question], calibration=str(calibration), edits=edits
        )
        printed = run_script(script, cwd=tmp_path, root=tmp_path)
        return [tuple(json.loads(line)) for line in printed.splitlines()]

    return ask


def migrated(folder, released, objective):
    """A released calibration of SSO, with a fingerprint of the kernels as they are now."""
    problem, path = make_request(objective, dim=6).signature, folder / "migrated.json"
    path.write_bytes(encode([exported_profile(cases.FOLDER / released, problem, sso.SSO())]))
    return path


@pytest.mark.long
def test_only_an_edit_that_changes_results_is_refused(after_edits, tmp_path):
    path = migrated(tmp_path, "cpu.json", "rastrigin")
    mapping = sso.advise(**cases.QUESTIONS["built_in"], calibration=path).mapping
    unused = [
        ("kernels/swarm/rules/mine.cu", r"\Z", "struct Rule {};"),
        ("kernels/swarm/rules/pso.cu", r"\Z", "not C"),
        ("kernels/objectives/sphere.cu", r"\Z", "not C"),
        (ENGINE, r"\Z", "not C"),  # a CPU's calibration does not time it
        (RULE, r"\Z", "// A comment.\n"),
    ]
    harmless = [(OBJECTIVE, r"\Z", "static_assert(true);\n")]
    broken = [(TEMPLATE, r"\Z", "not C\n")]
    found = iter(after_edits("built_in", path, [*unused, *harmless, *CHANGE_RESULTS, *broken]))
    assert [next(found) for _ in unused] == [(mapping, 0)] * len(unused)
    assert next(found) == (mapping, 1)
    for file, *_ in CHANGE_RESULTS:
        assert f"give other results, after a change to {file}. Run the same" in next(found)[0]
    said, _ = next(found)
    assert "have changed, and now fail" in said
    assert TEMPLATE in said


@pytest.mark.slow
def test_an_edit_of_a_gpus_engine_is_checked_without_a_gpu(after_edits, tmp_path):
    path = migrated(tmp_path, "gpu.json", known_answers.COSTS["linear"])
    mapping = sso.advise(**cases.QUESTIONS["gpu"], calibration=path).mapping
    edits = [(file, r"\Z", "static_assert(true);\n") for file in (ENGINE, RULE, HEADER, TEMPLATE)]
    edits.append((ENGINE, r"void step_particles\([^{]*\{", r"\g<0> return;"))
    *harmless, (said, _) = after_edits("gpu", path, edits)
    assert [(advised, runs > 0) for advised, runs in harmless] == [(mapping, True)] * 4
    assert f"give other results, after a change to {ENGINE}." in said


@pytest.mark.slow
def test_format_1_is_refused_after_an_edit_that_changes_results(after_edits):
    found = after_edits("built_in", cases.FOLDER / "cpu.json", CHANGE_RESULTS)
    assert all("give other results" in said for said, _ in found)
    # It has no digests of files, so only the rule and the objective can be told from the rest.
    assert f"after a change to {RULE} or" in found[0][0]
    assert f"after a change to {OBJECTIVE} or" in found[1][0]


def test_a_cached_one_of_format_1_is_tested_once(calibrations, monkeypatch):
    backend = cases.same_machine(calibrations, monkeypatch)
    before = {path: path.read_bytes() for path in calibrations.iterdir()}
    first = cases.advise("built_in", backend=backend)
    (new,) = set(calibrations.iterdir()) - set(before)
    assert json.loads(new.read_text())["version"] == VERSION
    assert all(path.read_bytes() == data for path, data in before.items())
    monkeypatch.delattr(known_answers._Test, "run")
    assert cases.advise("built_in", backend=backend) == first


def test_without_a_compiler_it_is_used_with_a_warning(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    monkeypatch.setattr(
        known_answers, "_unoptimised_cpu", known_answers._unoptimised_cpu.__wrapped__
    )
    with pytest.warns(sso.CalibrationWarning, match="gpu.json.*is used unchecked"):
        assert cases.advise("gpu", calibration=cases.FOLDER / "gpu.json").gpu == "Some GPU"


def test_an_edit_of_a_users_own_file_makes_another_subject(tmp_path):
    question = cases.QUESTIONS["own_objective"]
    edited = tmp_path / question["objective"].name
    edited.write_text(question["objective"].read_text() + "static_assert(true);\n")
    with pytest.raises(sso.CalibrationError, match=f"no timings of .* present code of {edited}"):
        sso.advise(**question | {"objective": edited}, calibration=cases.FOLDER / "cpu.json")


@pytest.mark.parametrize("name", ["built_in", "own_objective", "own_rule", "python"])
@pytest.mark.one_in(4)
def test_a_file_of_format_2_still_advises(name):
    """It is an export of the released calibrations, as they were migrated."""
    path = FILES / "calibration-v2.json"
    assert all(profile.fingerprint.answers for profile in read_profiles(path))
    advice, released = (
        cases.advise(name, calibration=each) for each in (path, cases.FOLDER / "cpu.json")
    )
    assert cases.predictions(advice) == cases.predictions(released)
