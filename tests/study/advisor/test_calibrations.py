"""How calibrations are kept, exported and distrusted. Measuring is replaced by given timings."""

import json

import pytest

import sso
from sso.cli.main import main
from sso.continuous.mappings.calibration import Machine, encode, read_profiles
from sso.continuous.mappings.known_answers import Fingerprint
from sso.continuous.mappings.mapping import as_mapping
from sso.continuous.mappings.prediction import Model
from sso.study.advisor import advise
from tests.support.backends import quick_cpu
from tests.support.common import FILES, assert_same_bits, write_objective
from tests.support.profiles import CPU, DIM, given_profile, signature_of

JOB = {"cost": "linear", "algorithm": "ga", "pop": 256, "dim": DIM, "generations": 100}
FLAGS = [word for name, value in JOB.items() for word in (f"--{name}", str(value))]


@pytest.fixture(autouse=True)
def measured(monkeypatch, calibrations):
    """The subjects that were measured."""
    subjects = []

    def calibrate(workload, backends):
        machine = Machine.of(backends.cpu, backends.gpu)
        profile = given_profile(workload.algorithm, machine, workload.signature())
        subjects.append(profile.subject.words)
        return profile

    monkeypatch.setattr(advise, "calibrate", calibrate)
    return subjects


@pytest.fixture
def cluster(tmp_path):
    path = tmp_path / "cluster.json"
    path.write_bytes(encode([given_profile(sso.GA()), given_profile(sso.PSO())]))
    return path


def this_cpu():
    return Machine.of(sso.choose_backend("cpu"), None)


def of_other_kernels(profile, answers):
    return encode([profile._replace(fingerprint=Fingerprint({"kernels/gone.cu": "0"}, answers))])


def test_one_calibration_serves_all_sizes_and_parameters(measured):
    first = sso.advise(**JOB, backend="cpu")
    assert sso.advise(**JOB, backend="cpu") == first
    other = {"algorithm": sso.GA(crossover_rate=0.5), "pop": 7, "dim": 900, "runs": 3}
    sso.advise(**JOB | other, backend="cpu")
    assert measured == ["ga on linear (float32, tournament_size 2)"]


@pytest.mark.parametrize(
    "change",
    [
        {"algorithm": sso.GA(mutation="one")},
        {"cost": "rastrigin"},
        {"dtype": "float64"},
        {"threads": 37},
        {"recalibrate": True},
    ],
    ids=repr,
)
@pytest.mark.long
def test_what_needs_another(measured, change):
    sso.advise(**JOB, backend="cpu")
    sso.advise(**JOB | change, backend="cpu")
    assert len(measured) == 2


def test_edited_code_needs_another_and_a_comment_does_not(measured, tmp_path, calibrations):
    def count_after(term, dim=3):
        sso.advise(write_objective(tmp_path, term), dim=dim, backend="cpu")
        return len(measured)

    assert [count_after("x * x"), count_after("x /* twice */ * x"), count_after("x")] == [1, 1, 2]
    assert count_after("x", dim=4) == 3
    for file in calibrations.iterdir():
        file.write_bytes(
            of_other_kernels(*read_profiles(file), {"sso-multiscale on term in float32": "0"})
        )
    with pytest.warns(sso.CalibrationWarning, match="give other results.*measured again"):
        assert count_after("x") == 4


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "is damaged"),
        (lambda data: b"", "is damaged"),
        (lambda data: b"[" * 10**5, "is damaged"),
        (lambda data: b"\xff\x00\xfe" * 9, "is damaged"),
        (lambda data: b"[]", "is not a calibration"),
        (lambda data: data.replace(b"0.0005", b"0.0004"), "checksum does not match"),
        (lambda data: data.replace(b'"profiles"', b'"other"'), "it lacks 'profiles'"),
        (lambda data: data.replace(b'"version": 2', b'"version": 3'), "format version 3"),
        (lambda data: of_other_kernels(given_profile(sso.GA(), this_cpu()), {}), "other kernels"),
        (lambda data: encode([given_profile(sso.GA())]), "another machine, Some"),
        (lambda data: encode([]), "another algorithm or objective"),
    ],
)
@pytest.mark.long
def test_a_bad_one_is_named_and_measured_again(measured, calibrations, damage, message):
    expected = sso.advise(**JOB, backend="cpu")
    (file,) = calibrations.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    with pytest.warns(sso.CalibrationWarning, match=f"{file}.*{message}.*measured again"):
        assert sso.advise(**JOB, backend="cpu") == expected
    sso.advise(**JOB, backend="cpu")
    assert len(measured) == 2


def test_advice_needs_no_writable_cache(calibrations):
    calibrations.write_text("in the way")
    with pytest.warns(sso.CalibrationWarning, match="cannot write"):
        assert sso.advise(**JOB, backend="cpu").mappings


def test_an_export_holds_all_of_this_machines(measured, tmp_path):
    path, jobs = tmp_path / "mine.json", [JOB, JOB | {"algorithm": "pso"}]
    sso.advise(**JOB, backend="cpu", threads=37)
    here = [sso.advise(**job, backend="cpu", export=path) for job in jobs]
    assert len(read_profiles(path)) == 2
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), "utf-16", newline="\r\n")
    for job, expected in zip(jobs, here, strict=True):
        assert sso.advise(**job, calibration=path).mappings == expected.mappings
    assert len(measured) == 3


@pytest.mark.long
def test_a_laptop_asks_about_a_gpu(cluster, measured, capsys):
    assert main(["advise", *FLAGS, "--calibration", str(cluster), "--json"]) == 0
    advice = json.loads(capsys.readouterr().out)
    seconds = [row["seconds"] for row in advice["mappings"]]
    assert (len(seconds), seconds, measured) == (27 + 2, sorted(seconds), [])
    assert (seconds[0], advice["mappings"][0]["spread"]) == pytest.approx((3.7e-3, 3.7e-4))
    assert (advice["gpu"], advice["flags"]) == ("Some GPU", "--mapping fused=gpu")
    assert advice["changes"][0]["mapping"] == "fused=cores"

    assert main(["advise", *FLAGS, "--calibration", str(cluster)]) == 0
    *_, change, last = capsys.readouterr().out.splitlines()
    assert "population of about" in change
    assert (
        last
        == "Use --mapping fused=gpu: about 3.7 ms, 3.5 times as fast as the best without the GPU."
    )


def test_without_a_gpu_the_output_says_what_is_missing():
    advice = sso.advise(**JOB, backend="cpu")
    assert (len(advice.mappings), len(advice.missing), advice.gpu) == (8 + 1, 19 + 1, None)
    assert "No GPU (the back end is the CPU), so the 20 mappings that use one are" in str(advice)


def test_a_file_of_format_1_still_opens():
    (profile,) = read_profiles(FILES / "calibration-v1.json")
    model = Model(profile, signature_of(sso.SSO(64), runs=1), 10)
    assert profile.machine.cpu == CPU
    assert model.time(as_mapping("thread", sso.SSO.operations)).seconds == pytest.approx(1.48e-3)


def test_format_1_is_refused_unless_it_is_of_the_released_kernels():
    with pytest.raises(sso.CalibrationError, match="was measured with other kernels"):
        sso.advise(**JOB | {"algorithm": "sso"}, calibration=FILES / "calibration-v1.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cost": "quadratc"}, "Did you mean 'quadratic'"),
        ({"cost": None}, "either an objective, or a cost"),
        ({"objective": "sphere"}, "either an objective, or a cost"),
        ({"pop": 1}, "pop of ga must be at least 2"),
        ({"dim": 0}, "dim must be at least 1"),
        ({"generations": -1}, "generations must be at least 0"),
        ({"pop": 2**29, "runs": 4}, "runs x pop must be at most"),
        ({"algorithm": "sso-sequential"}, "has no mappings"),
        ({"export": "no/such/folder.json"}, "cannot write no/such"),
        ({"calibration": "absent.json"}, "cannot read absent.json"),
        ({"calibration": "."}, "is not a file"),
        ({"calibration": 3}, "calibration must be the path of a file"),
        ({"calibration": "any.json", "verify": True}, "do not go with it"),
    ],
)
def test_refusals_come_before_any_measuring(measured, change, message):
    with pytest.raises(sso.SsoError, match=message):
        sso.advise(**JOB | change)
    assert not measured


def test_an_export_that_cannot_answer_says_so(cluster):
    with pytest.raises(sso.CalibrationError, match=r"no timings of sso on .*It has: ga on.*pso on"):
        sso.advise(**JOB | {"algorithm": "sso"}, calibration=cluster)
    with pytest.raises(sso.SizeError, match=r"needs [\d,]+ bytes of memory, which is more than"):
        sso.advise(**JOB | {"pop": 10**9}, calibration=cluster)
    cluster.write_bytes(cluster.read_bytes().replace(b"Some GPU", b"Best GPU"))
    with pytest.raises(sso.CalibrationError, match=f"{cluster} is damaged.*--export"):
        sso.advise(**JOB, calibration=cluster)


def test_auto_uses_a_calibration_and_never_starts_one(gpu, measured, calibrations, monkeypatch):
    monkeypatch.setattr("sso.runtime.choose._cuda_if_usable", lambda: gpu)

    def run(pop, **settings):
        job = {"dim": DIM, "algorithm": sso.SSO(pop), "generations": 20, "seed": 1, **settings}
        return sso.minimize("sphere", **job)

    on_gpu = run(8)
    assert (on_gpu.backend, measured, calibrations.exists()) == (gpu.name, [], False)
    sso.advise(cost="linear", algorithm="sso", dim=DIM, backend=gpu)
    on_cpu = run(8)
    assert on_cpu.device == quick_cpu(3).device
    assert_same_bits(on_cpu, on_gpu)
    assert run(256).backend == run(8, engine="fused").backend == gpu.name

    (file,) = calibrations.iterdir()
    file.write_text("{")
    with pytest.warns(sso.CalibrationWarning, match="is damaged"):
        assert run(8, generations=19).backend == gpu.name
    assert len(measured) == 1
