"""Plans for GPUs that we do not have, checked with nvcc and NVIDIA's occupancy calculator."""

import numpy as np
import pytest

import sso
from sso.continuous.fronts.request import front_request
from sso.continuous.job import plan_job
from sso.continuous.request import make_request
from sso.runtime.emulator import EmulatorBackend
from sso.runtime.render import render
from tests.continuous.stages.support import constrained
from tests.support.common import assert_same_bits
from tests.support.gpus import GPUS, Occupancy, Usage, usage_of

pytestmark = pytest.mark.nvcc


def one(algorithm, dim, runs=1, objective="rosenbrock", **settings):
    return make_request(objective, dim=dim, algorithm=algorithm, runs=runs, **settings)


# Each leans on another limit: shared memory, barriers, clusters, or blocks that must run at once.
SHAPES = {
    "the paper's": lambda: one(sso.SSO(100), 50),
    "a batch": lambda: one(sso.MultiscaleSSO(100), 50, 1024),
    "many small runs": lambda: one(sso.SSO(8), 4, 20_000),
    "a wide swarm": lambda: one(sso.MultiscaleSSO(10_000), 50),
    "a huge swarm": lambda: one(sso.SSO(262_144), 512),
    "wide teams": lambda: one(sso.SSO(40), 3000, 8, dtype="float64"),
    "a cluster": lambda: one(sso.DE(200), 100, 3, dtype="float64"),
    "islands": lambda: one(sso.GA(128), 40, swarms=sso.Islands(64, asynchronous=True)),
    "stages": lambda: one(sso.MultiscaleSSO(256), **constrained(100), runs=4),
    "stages in a batch": lambda: one(sso.SSO(64), **constrained(30), runs=500, dtype="float64"),
    "cma-es": lambda: one(sso.CMAES(restarts=None), 60, 51),
    "jso": lambda: one("jso", 30, 360, "bbob:f15"),
    "a large front": lambda: front_request("dtlz2", algorithm=sso.NSGA2(10_000)),
}


@pytest.fixture(scope="module")
def occupancy(tmp_path_factory):
    return Occupancy(tmp_path_factory.mktemp("occupancy"))


def check_launches(occupancy, gpu, plan, usage):
    assert plan.cluster <= (8 if gpu.capability >= 90 else 1)
    for kernel, blocks, threads, _, _, cooperative, shared_bytes, _ in plan.launches(0, 1):
        assert blocks % plan.cluster == 0 or kernel != plan.kernel
        occupancy.check(gpu, usage(kernel), blocks, threads, shared_bytes, cooperative)


def test_the_calculator_knows_each_limit(occupancy):
    t4, rtx = GPUS["sm_75"], GPUS["sm_120"]
    assert occupancy.blocks(t4, Usage(), 32, 0) == 16
    assert occupancy.blocks(t4, Usage(registers=128), 256, 0) == 2
    assert occupancy.blocks(rtx, Usage(), 512, 0) == 3
    assert occupancy.blocks(rtx, Usage(barriers=16), 64, 0) == 1
    assert occupancy.blocks(rtx, Usage(shared_bytes=1), 64, 99 * 1024) == 0


@pytest.mark.parametrize("gpu", GPUS.values(), ids=GPUS)
@pytest.mark.long
def test_random_shapes_fit_with_all_the_registers_that_their_bounds_allow(occupancy, gpu):
    rng, kinds = np.random.default_rng(gpu.capability), (sso.SSO, sso.MultiscaleSSO, sso.PSO)
    for trial in range(60):
        pop, dim, runs = (round(size) for size in 10 ** rng.uniform(0.5, (5.5, 4, 3.5)))
        dtype = ("float32", "float64")[trial % 2]
        plan = plan_job(one(kinds[trial % 3](pop), dim, runs, dtype=dtype), gpu.hardware).plan
        usage = Usage(min(255, 65536 // plan.max_block // 8 * 8), 16 if plan.lanes > 32 else 1)
        check_launches(occupancy, gpu, plan, lambda kernel, usage=usage: usage)


@pytest.mark.parametrize("gpu", GPUS.values(), ids=GPUS)
def test_the_ahead_form_takes_smaller_blocks_where_shared_memory_is_short(occupancy, gpu):
    for pop in range(8, 65, 8):
        plan = plan_job(one(sso.SSO(pop), 2048, 10_000, form="ahead"), gpu.hardware).plan
        check_launches(occupancy, gpu, plan, lambda kernel: Usage())


@pytest.mark.parametrize("gpu", GPUS.values(), ids=GPUS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.one_in(3)
@pytest.mark.long
def test_compiled_shapes_fit(occupancy, tmp_path, gpu, shape):
    job = plan_job(SHAPES[shape](), gpu.hardware)
    usage = usage_of(render(job.source).text, gpu, tmp_path)
    check_launches(occupancy, gpu, job.plan, usage.__getitem__)


class SmallGpu(EmulatorBackend):
    """The emulator with a GPU's limits. It checks each launch as that GPU's driver would."""

    def __init__(self, gpu, occupancy, folder):
        super().__init__()
        self._gpu, self._occupancy, self._folder = gpu._replace(processors=3), occupancy, folder
        self.hardware, self.checked = self._gpu.hardware, set()

    def build(self, source):
        module, usage = super().build(source), usage_of(source, self._gpu, self._folder)
        usual = module.launch

        def launch(kernel, blocks, threads, arguments, shared_bytes=0, cooperative=False):
            sizes = blocks, threads, shared_bytes, cooperative
            self._occupancy.check(self._gpu, usage[kernel], *sizes)
            self.checked.add(kernel)
            usual(kernel, blocks, threads, arguments, shared_bytes, cooperative)

        module.launch = launch
        return module


@pytest.mark.parametrize("gpu", GPUS.values(), ids=GPUS)
@pytest.mark.parametrize("algorithm", [sso.Tabu(pop=2, steps=1), sso.ACO(2)], ids=["tabu", "aco"])
@pytest.mark.one_in(4)
@pytest.mark.long
def test_local_search_and_ants_fit(occupancy, tmp_path, gpu, algorithm):
    rng = np.random.default_rng(1)
    problem = (
        sso.QAP(*rng.integers(0, 2**15, (2, 72, 72)))  # its tables nearly fill 64 KiB
        if algorithm.name == "tabu"
        else sso.TSP(rng.random((60, 2)))
    )
    backend = SmallGpu(gpu, occupancy, tmp_path)
    settings = {"algorithm": algorithm, "generations": 1, "runs": 3, "seed": 1}
    found = sso.solve(problem, **settings, backend=backend)
    assert backend.checked & {"advance_walks", "advance_ants"}
    assert_same_bits(found, sso.solve(problem, **settings, backend="cpu"), ("run_x", "run_fun"))
