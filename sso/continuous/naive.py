"""The survey's naive model: the swarm lives on the host, and the device only scores its points."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sso.continuous.algorithms import SSO
from sso.continuous.engines.plan import Launch, Wishes
from sso.continuous.engines.staged import Staged
from sso.continuous.inputs import Inputs
from sso.continuous.job import Job, make_job
from sso.continuous.swarm import Swarm, place_swarm
from sso.runtime.backend import Backend, Module

_BLOCK = 64  # small, so that a hundred particles still reach many multiprocessors


class Evaluator(NamedTuple):
    """The staged engine's evaluate_particles, for all particles of a job on the host."""

    job: Job
    backend: Backend
    module: Module

    @classmethod
    def build(cls, served: Job, backend: Backend) -> "Evaluator":
        asked, shape = served.wishes, served.shape
        wishes = Wishes("staged", lanes=asked.lanes, block_size=asked.block_size or _BLOCK)
        problem = served.problem._replace(x0_rows=0)
        job = make_job(problem, SSO(shape.runs * shape.pop), backend.hardware, wishes)
        with backend.active():
            job.check_fits(backend)
            return cls(job, backend, backend.load(job.recipe))

    @contextmanager
    def joined_to(self, host: Swarm, seed: int, inputs: Inputs) -> Iterator[Swarm]:
        plan, backend = self.job.plan, self.backend
        assert isinstance(plan, Staged)
        scoring = [plan.phase("evaluate_particles", 0)]
        x, scores = host.host_bytes("x"), host.host_bytes("score")
        with place_swarm(self.job, 0, backend, self.module) as device:
            device.take_inputs(inputs._replace(x0=None))
            x_at, scores_at = device.address_of("x"), device.address_of("score")

            def evaluate(_: Launch) -> None:
                backend.upload(x_at, x)
                device.enqueue_all(scoring)
                backend.download(scores_at, scores)

            host.delegate("evaluate_particles", evaluate, backend)
            yield host
