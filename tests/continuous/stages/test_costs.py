"""How the tuner learns what an objective needs and costs. Nothing here reads a clock."""

import numpy as np
import pytest

import sso
from experiments import EXPERIMENT_KERNELS
from experiments.performance.stages import CASES
from sso.continuous import timed_choice
from sso.continuous.engines import dry_run
from sso.continuous.job import compile_job, plan_job
from sso.continuous.mappings.known_answers import Fingerprint
from sso.continuous.request import make_request
from sso.runtime.backend import Hardware
from sso.runtime.emulator import EmulatorBackend
from tests.continuous.engines.test_choose import GPUS
from tests.continuous.stages.support import constrained, every_stage
from tests.support.backends import quick_cpu
from tests.support.common import assert_same_bits

H100 = GPUS["sm_90"]
WHOLE_POINT = """constexpr double LOWER = -1, UPPER = 1;
DEVICE real evaluate(const real* x, int dim) {
    real sum = 0;
    for (int n = 0; n < 40 * dim; ++n) sum = math::cos(sum + x[n % dim]);
    return sum;
}"""


class Uncompiled(EmulatorBackend):
    """An H100 for which jobs are planned, and never run."""

    def __init__(self):
        super().__init__()
        self.hardware, self.built = H100, 0

    def build(self, source):
        self.built += 1
        return self

    def local_bytes(self, kernel):
        return 0


def test_the_dry_run_counts_scratch_and_tells_common_loads_from_others():
    profile = dry_run.profile_of(make_request(**CASES["rotated100"].keywords()).signature)
    (fold,) = (stage for stage in profile.stages if stage.kind == dry_run.FOLD_ROWS)
    assert profile.scratch == 300
    assert fold == (dry_run.FOLD_ROWS, 1, 100, 100, 1, 0, 0, 1, 1, 0)


def test_one_heavy_run_is_spread_and_a_light_one_is_not():
    def blocks(name):
        return plan_job(make_request(**CASES[name].keywords()), H100).plan.blocks

    assert blocks("rotated500-one-run") == 100
    assert blocks("rotated30-one-run") <= 8


@pytest.mark.long
def test_data_of_another_length_need_no_compile():
    backend = Uncompiled()
    for size in (10_000, 10_001, 7000, 3000, 20_000):
        compile_job(make_request(**CASES["fit"]._replace(size=size).keywords()), backend)
    assert backend.built == 1


@pytest.mark.long
def test_an_edit_that_needs_more_scratch_gets_it(tmp_path):
    backend, path = Uncompiled(), tmp_path / "mine.cu"
    for entries in (5, 5000):
        path.write_text(
            f"DEVICE Reals stages(Team& team, Vector x, int dim) {{ team.vector({entries}); "
            "return x[0]; }"
        )
        job = compile_job(make_request(path, (0, 1), dim=2), backend)
        assert job.plan.batching.scratch == 2 + entries


@pytest.mark.long
def test_a_long_serial_record_fits_any_number_of_runs():
    source = """DEVICE Reals stages(Team& team, Vector x, int dim) {
        const Vector path = team.vector(4000000);
        return path[0];
    }"""
    job = plan_job(make_request(source, (0, 1), dim=2, runs=1000), H100)
    assert job.schema.size < 3 * 2**30


def test_a_cpu_wakes_threads_for_a_slow_objective_and_lets_them_go():
    def threads_after(*seconds_for_a_generation, **settings):
        job = plan_job(make_request(WHOLE_POINT, dim=3, **settings), Hardware(1, 16))
        launch = next(job.plan.launches(1, 10))
        for seconds in seconds_for_a_generation:
            job.crew.observe(job.crew.fitted(launch), 10 * seconds)
        return job.crew.fitted(launch).threads

    assert threads_after() == threads_after(5e-6) == 1
    assert threads_after(1e-2) == threads_after(1e-2, runs=3) == 16
    assert threads_after(1e-2, 1e-6) == 1
    assert plan_job(make_request("sphere", dim=3), Hardware(1, 16)).crew is None


@pytest.mark.long
def test_threads_that_join_in_change_no_bit(monkeypatch):
    monkeypatch.setattr("sso.continuous.engines.cpu._SECONDS_WORTH_A_THREAD", 1e-12)
    settings = constrained(70) | {"generations": 5, "seed": 1, "patience": 4}
    expected, backend = sso.minimize(**settings, backend=quick_cpu()), quick_cpu(3)
    assert_same_bits(sso.minimize(**settings, backend=backend), expected)
    job = compile_job(make_request(**settings), backend)
    assert job.crew.fitted(next(job.plan.launches(0, 0))).threads == 3


@pytest.mark.parametrize(
    ("first", "second", "form", "compiles"),
    [(1e-7, None, None, 1), (1e-3, 1e-4, "batched", 2), (1e-3, 1e-3, None, 2)],
)
def test_a_gpu_keeps_the_faster_plan_and_remembers_it(
    first, second, form, compiles, tmp_path, monkeypatch
):
    monkeypatch.setenv("SSO_CACHE_DIR", str(tmp_path))
    times = iter([first, second])
    monkeypatch.setattr(timed_choice, "_seconds_for_a_generation", lambda *_: next(times))
    request = make_request(EXPERIMENT_KERNELS / "decay_fit.cu", args=([1] * 999,) * 2)
    backend = Uncompiled()
    job = compile_job(request, backend)
    for _ in range(2):
        assert timed_choice.with_learnt_cost(job, request, backend).plan.form == (
            form or job.plan.form
        )
    assert backend.built == compiles


def test_looking_up_a_timed_choice_renders_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("SSO_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(timed_choice, "_seconds_for_a_generation", lambda *_: 1e-7)
    request, backend = make_request(WHOLE_POINT, dim=30), Uncompiled()
    job = compile_job(request, backend)
    monkeypatch.setattr("jinja2.Environment", None)
    assert timed_choice.with_learnt_cost(job, request, backend) is job


@pytest.mark.gpu
def test_a_timed_choice_changes_no_bit():
    settings = {"dim": 30, "generations": 25, "runs": 3, "seed": 1, "target": -0.99}
    expected = sso.minimize(WHOLE_POINT, **settings, backend="cpu")
    assert_same_bits(sso.minimize(WHOLE_POINT, **settings, backend="cuda"), expected)


@pytest.mark.slow
def test_advise(small_calibrations):
    settings = every_stage(33) | {"dim": 5, "generations": 5, "backend": "cpu"}
    assert np.isfinite(sso.minimize(**settings, mapping=sso.advise(**settings).mapping).fun)


@pytest.mark.slow
def test_known_answers_cover_the_gpus_forms():
    request = make_request(**constrained(5))
    files = Fingerprint.of(request.signature, request.algorithm, with_gpu=True).files
    assert "kernels/swarm/engines/fused/batched.cu" in files
