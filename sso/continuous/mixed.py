"""A swarm that lies on the host and on a card, for a mapping that uses the GPU."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from numpy.typing import ArrayLike, NDArray

from sso.continuous.engines.choose import within_a_warp
from sso.continuous.engines.mapped import Mapped, OnTheCard
from sso.continuous.engines.plan import Launch
from sso.continuous.inputs import Inputs
from sso.continuous.job import Job
from sso.continuous.layout import FOUND_ARRAYS
from sso.continuous.mapping import GPU
from sso.continuous.swarm import Findings, Swarm, place_swarm
from sso.continuous.whereabouts import Transfer, Whereabouts
from sso.runtime.backend import Backend, Hardware, Module


class CardSide(NamedTuple):
    job: Job
    backend: Backend
    module: Module

    @staticmethod
    def job_for(served: Job, card: Hardware) -> Job:
        return served.with_plan(OnTheCard(served.shape, card, within_a_warp(served.wishes, card)))

    @classmethod
    def build(cls, served: Job, backend: Backend) -> "CardSide":
        job = cls.job_for(served, backend.hardware)
        with backend.active():
            job.check_fits(backend)
            return cls(job, backend, backend.load(job.recipe))

    @contextmanager
    def joined_to(self, host: Swarm, seed: int, inputs: Inputs) -> Iterator[Swarm]:
        """The swarm that this gives takes the inputs itself, for both sides."""
        with place_swarm(self.job, seed, self.backend, self.module) as card:
            yield MixedSwarm(host, card)


class MixedSwarm(Swarm):
    """It stands in for the host's swarm, and copies a piece only when the other side needs it."""

    def __init__(self, host: Swarm, card: Swarm) -> None:
        self._host, self._card = host, card
        vars(self).update(vars(host), scored_on=card.backend)
        plan, on_card = host.job.plan, card.job.plan
        assert isinstance(plan, Mapped)
        assert isinstance(on_card, OnTheCard)
        self._card_plan = on_card
        self._steps_on_gpu = {step for step, place in plan.place_of.items() if place == GPU}
        self._whereabouts = Whereabouts(host.job.layout, host.job.shape.rule)
        self._routes: dict[Transfer, tuple[Any, int, NDArray[Any]]] = {}
        card.enqueue_all(on_card.launches_to_resume())

    def take_inputs(self, inputs: Inputs) -> None:
        self._host.take_inputs(inputs)
        self._card.take_inputs(inputs)

    def stop_at(self, target: float | None, patience: int | None) -> None:
        self._host.stop_at(target, patience)
        self._card.stop_at(target, patience)
        self._whereabouts.let_runs_stop()

    def enqueue_all(self, launches: Iterable[Launch]) -> None:
        """It waits for the card, since callers wait only for the host."""
        card, plan = self._card, self._card_plan
        for launch in launches:
            step, generation = launch.kernel, launch.generation
            on_gpu = step in self._steps_on_gpu
            self._copy(self._whereabouts.before_step(step, generation, on_gpu))
            if on_gpu:
                card.enqueue_all(plan.launches_of(plan.kernels_of[step], generation))
            else:
                self._launch(launch)
        card.backend.synchronize()

    def read(self, name: str) -> NDArray[Any]:
        self._copy(self._whereabouts.before_host_uses(name, writing=False))
        return super().read(name)

    def write(self, name: str, values: ArrayLike) -> None:
        self._copy(self._whereabouts.before_host_uses(name, writing=True))
        super().write(name, values)

    def fetch(self, findings: Findings) -> None:
        for name in FOUND_ARRAYS:
            self._copy(self._whereabouts.before_host_uses(name, writing=False))
        super().fetch(findings)

    def _copy(self, transfers: list[Transfer]) -> None:
        for transfer in transfers:
            if transfer not in self._routes:
                (array, offset, size), backend = transfer.piece, self._card.backend
                self._routes[transfer] = (
                    backend.upload if transfer.to_gpu else backend.download,
                    self._card.address_of(array) + offset,
                    self._host.host_bytes(array, offset, size),
                )
            copy, address, memory = self._routes[transfer]
            copy(address, memory)
