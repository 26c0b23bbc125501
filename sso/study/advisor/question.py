"""The job that a user asks about, and the same job at other sizes."""

from typing import Any, NamedTuple

from sso.continuous.algorithms import Algorithm
from sso.continuous.engines.choose import check_wishes
from sso.continuous.job import Job, make_job, shape_of
from sso.continuous.layout import Shape
from sso.continuous.mapping import GPU, PLACES, Mapping
from sso.continuous.minimize import minimize
from sso.continuous.task import Task, make_task
from sso.errors import BackendError
from sso.result import Result
from sso.runtime.backend import Backend
from sso.runtime.choose import choose_backend


class Bench(NamedTuple):
    """This machine's back ends."""

    threads: int | None
    host: Backend
    card: Backend | None
    why_no_card: str = ""

    @classmethod
    def find(cls, backend: str | Backend, threads: int | None) -> "Bench":
        try:
            named = choose_backend("cuda" if backend == "auto" else backend)
        except BackendError as error:
            if backend != "auto":
                raise
            cause = error.cause.removeprefix("the cuda back end cannot run: ")
            return cls(threads, choose_backend("cpu", threads), None, cause)
        if named.hardware.warp > 1:
            return cls(threads, choose_backend("cpu", threads), named)
        return cls(threads, choose_backend(backend, threads), None, "the back end is the CPU")

    @property
    def places(self) -> tuple[str, ...]:
        return PLACES if self.card else PLACES[:2]

    def at(self, place: str) -> Backend:
        return self.card if self.card and place == GPU else self.host


class Question(NamedTuple):
    keywords: dict[str, Any]  # the objective and what `minimize` takes about it
    algorithm: Algorithm
    generations: int
    runs: int = 1

    def task(self) -> Task:
        return make_task(**self.keywords)

    def shape(self) -> Shape:
        return shape_of(self.task().problem, self.algorithm, self.runs)

    def with_pop(self, pop: int) -> "Question":
        return self._replace(algorithm=self.algorithm.with_pop(pop))

    def job(self, mapping: Mapping, bench: Bench) -> Job:
        """The host's, unless the fused engine runs on the GPU."""
        backend = bench.at(mapping.places[0]) if mapping.fused else bench.host
        wishes = check_wishes("auto", None, None, None, mapping=mapping)
        counts = self.generations, self.runs
        return make_job(self.task().problem, self.algorithm, backend.hardware, wishes, *counts)

    def run(self, mapping: Mapping, bench: Bench, generations: int | None = None) -> Result:
        on_card = bench.card if mapping.uses_gpu else None
        return minimize(
            **self.keywords,
            algorithm=self.algorithm,
            generations=self.generations if generations is None else generations,
            runs=self.runs,
            seed=1,
            mapping=mapping,
            backend=on_card or bench.host,
            threads=bench.threads if on_card else None,
            progress=False,
        ).uninterrupted()
