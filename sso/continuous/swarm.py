"""A job's swarm on a device: its memory, and the launches that advance it."""

import ctypes
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sso.checks import one_of, whole_number
from sso.continuous.bounds import Reals
from sso.continuous.engines.plan import Launch, Plan
from sso.continuous.engines.staged import START_PHASES, Staged
from sso.continuous.inputs import Inputs
from sso.continuous.job import Job
from sso.continuous.layout import FOUND_ARRAYS, Array, Shape, lay_out, round_keys, swarm_struct
from sso.errors import SettingError
from sso.runtime.backend import Backend, Module

_PADDED = {
    "lower",
    "upper",
    "width",
    "shift",
    "integer",
    "x0",
    "x",
    "pbest",
    "extra",
    "seen",
    "gbest",
    "swarm_gbest",
    "outbox",
}
_PAGE_BYTES = 4096


class Findings(NamedTuple):
    """Host memory, and the arrays that lie in it."""

    memory: NDArray[np.uint8]
    gbest: Reals
    gbest_score: Reals
    improved_at: NDArray[np.int32]
    violations: Reals
    history: Reals


class Swarm:
    """Valid inside the `with` block that made it."""

    def __init__(self, job: Job, seed: int, backend: Backend, module: Module, address: int) -> None:
        self.job = job
        self.backend, self.module = backend, module
        self.scored_on = backend
        self._address: int | None = address
        self._delegated: dict[str, Callable[[Launch], None]] = {}

        box, slots = job.problem.box, job.layout.arrays["history"].shape[1]
        blank = _blank_arguments(job.shape, job.plan, slots, address)
        self._arguments = arguments = type(blank).from_buffer_copy(blank)
        arguments.seed, arguments.round_keys = seed, round_keys(seed)
        arguments.first_run = job.first_run
        arguments.common_lower = box.lower.item(0)
        arguments.common_upper = box.upper.item(0)
        arguments.common_width = box.width.item(0)
        arguments.parameters = tuple(job.parameters.values())
        if not box.common:
            for name in ("lower", "upper", "width"):
                self.write(name, getattr(box, name))
        if box.integer is not None:
            self.write("integer", box.integer)
        if job.shape.shifted:
            self.write("shift", job.problem.offsets())
        if "blocks_done" in job.layout.arrays:
            self._clear("blocks_done")
        if job.plan.asynchronous:
            self._clear("outbox_lock")
            self.write("outbox_score", math.nan)

    def take_inputs(self, inputs: Inputs) -> None:
        self._arguments.equality_tol = inputs.equality_tol
        if inputs.x0 is not None:
            self.write("x0", inputs.x0)
        if inputs.args:
            _, address = self._locate("data")
            for k, array in enumerate(inputs.args):
                self._arguments.args[k] = (address, *array.shape)
                self.backend.upload(address, array)
                address += array.nbytes

    def stop_at(self, target: float | None, patience: int | None) -> None:
        """`target` is a number of the dtype, with the sign that the engines use."""
        if target is not None:
            self._arguments.target = target
        if patience is not None:
            self._arguments.patience = patience

    def advance(self, first: int, last: int) -> None:
        """Does generations `first` to `last`, and waits for them. Generation 0 is the start."""
        self.enqueue(first, last)
        self.backend.synchronize()

    def enqueue(self, first: int, last: int) -> None:
        """As `advance`, but on a GPU it does not wait."""
        self._check_open()
        first = whole_number("first", first, 0)
        last = whole_number("last", last, first, self.job.generations)
        self.enqueue_all(self.job.plan.launches(first, last))

    def enqueue_all(self, launches: Iterable[Launch]) -> None:
        for launch in launches:
            self._delegated.get(launch.kernel, self._launch)(launch)

    def delegate(self, kernel: str, stand_in: Callable[[Launch], None], backend: Backend) -> None:
        """Lets another back end do the scoring kernel's work."""
        self._delegated[kernel], self.scored_on = stand_in, backend

    def address_of(self, name: str) -> int:
        return self._locate(name)[1]

    def host_bytes(self, name: str, offset: int = 0, size: int | None = None) -> NDArray[np.uint8]:
        """An array's own memory, in a swarm that lies on the host."""
        array, address = self._locate(name)
        memory = ctypes.c_uint8 * (array.size if size is None else size)
        return np.asarray(memory.from_address(address + offset), np.uint8)

    def show_points_at(self, address: int) -> None:
        """Makes the hosted form write its points to memory that is not the swarm's."""
        self._arguments.points = address

    def launch(self, phase: str, generation: int) -> None:
        """Launches one phase of the staged engine, and waits for it."""
        self._check_open()
        plan = self.job.plan
        if not isinstance(plan, Staged):
            raise SettingError("only the staged engine has phases that can be launched alone")
        generation = whole_number("generation", generation, 0, self.job.generations)
        phases = (*plan.step_phases, "step_particles") if generation else START_PHASES
        phase = one_of(f"phase of generation {generation}", phase, dict.fromkeys(phases))
        self.enqueue_all(plan.launches_of([phase], generation))
        self.backend.synchronize()

    def read(self, name: str) -> NDArray[Any]:
        """A copy of one of the arrays that layout.py lists, without the rows' padding."""
        array, address = self._locate(name)
        host = np.empty(array.shape, array.dtype)
        self.backend.download(address, host)
        return self._unpadded(name, host)

    def write(self, name: str, values: ArrayLike) -> None:
        array, address = self._locate(name)
        host = np.zeros(array.shape, array.dtype)
        self._unpadded(name, host)[...] = values
        self.backend.upload(address, host)

    def room_for_findings(self) -> Findings:
        layout = self.job.layout
        host = np.empty(layout.results_size, np.uint8)
        host[::_PAGE_BYTES] = 0  # takes the page faults now, and not during the copy
        gbest, *others = (
            np.ndarray(array.shape, array.dtype, host, layout.offsets[array.name])
            for array in map(layout.arrays.__getitem__, FOUND_ARRAYS)
        )
        return Findings(host, self._unpadded("gbest", gbest), *others)

    def fetch(self, findings: Findings) -> None:
        """Fills them in one copy, after all launches."""
        if self.job.shape.constraints:
            self._launch(Launch("list_violations", self.job.shape.runs, 1, 0, 0))
        self.backend.download(self._check_open(), findings.memory)

    def arguments_for(self, launch: Launch) -> ctypes.Structure:
        """The kernels' argument. It is reused for the next launch."""
        self._arguments.generation = launch.generation
        self._arguments.last_generation = launch.last_generation
        self._arguments.step = launch.step
        return self._arguments

    def _launch(self, launch: Launch) -> None:
        grid = (launch.kernel, launch.blocks, launch.threads)
        if launch.cooperative:
            self._clear("mailboxes")
        arguments = self.arguments_for(launch)
        self.module.launch(*grid, arguments, launch.shared_bytes, launch.cooperative)

    def _clear(self, name: str) -> None:
        array, address = self._locate(name)
        self.backend.clear(address, array.size)

    def _locate(self, name: str) -> tuple[Array, int]:
        layout = self.job.layout
        array = layout.arrays[one_of("array", name, layout.arrays)]
        return array, self._check_open() + layout.offsets[name]

    def _unpadded(self, name: str, host: NDArray[Any]) -> NDArray[Any]:
        return host[..., : self.job.shape.dim] if name in _PADDED else host

    def _check_open(self) -> int:
        if self._address is None:
            raise SettingError("this swarm's `with` block has ended, and its memory is gone")
        return self._address


@lru_cache(maxsize=256)
def _blank_arguments(shape: Shape, plan: Plan, slots: int, address: int) -> ctypes.Structure:
    """The part of the kernels' argument that a repeated call shares with the last."""
    offsets = lay_out(shape, slots, plan.arrays).offsets
    apart = shape.apart()
    return swarm_struct(shape.dtype)(
        **{shape.field_for(name): address + at for name, at in offsets.items() if name != "data"},
        **plan.arguments,
        runs=apart.runs,
        pop=apart.pop,
        dim=shape.dim,
        stride=shape.stride,
        history_slots=slots,
        x0_rows=shape.x0_rows,
        target=math.nan,
    )


@contextmanager
def place_swarm(
    job: Job, seed: int, backend: Backend, module: Module | None = None
) -> Iterator[Swarm]:
    """Refuses a job that is too large; otherwise compiles it, if need be, and lends it memory."""
    with backend.active():
        job.check_fits(backend)
        module = module or backend.load(job.recipe)
        with backend.workspace(job.layout.size) as address:
            swarm = Swarm(job, seed, backend, module, address)
            try:
                yield swarm
            finally:
                swarm._address = None
