"""Predicts a mapping's time from a calibration, by the formula of Zgeras, Brehm and Akselrod:

allocation + start + generations * (each operation at its place + transfers)

By that, `backend="auto"` passes over a GPU if a cached calibration says that the CPU is quicker.
"""

import re
import weakref
from functools import lru_cache
from typing import NamedTuple

from sso.continuous.algorithms import Algorithm
from sso.continuous.engines.choose import choose_plan
from sso.continuous.engines.cpu import Crew, Mapped
from sso.continuous.engines.plan import LaunchOptions, ceil_div
from sso.continuous.mappings.calibration import (
    Device,
    Machine,
    Profile,
    Time,
    Timings,
    cache_changed_at,
    cached_files,
    cached_profile,
    holds_for_any_dim,
    timing_name,
    total,
)
from sso.continuous.mappings.known_answers import COSTS
from sso.continuous.mappings.mapping import CORES, FUSED, GPU, THREAD, Mapping, all_on, fused_on
from sso.continuous.mappings.residency import transfers_in_a_generation
from sso.continuous.objective import load_objective
from sso.continuous.problem import MOST_VARIABLES
from sso.continuous.request import Request
from sso.continuous.state import MOST_PARTICLES, Signature, schema_of
from sso.errors import BackendError, CalibrationError
from sso.result import history_slots
from sso.runtime.backend import Backend, Hardware
from sso.runtime.choose import choose_backend
from sso.runtime.sources import read_source

# For the GPU's forms that have no estimate of their own. Only the ratio between sizes counts.
_CYCLES_FOR_A_LAUNCH = 15_000
_CYCLES_FOR_A_VARIABLE = 1

_FUSED_ENGINE = LaunchOptions("fused")


class PythonCost(NamedTuple):
    evaluation: Timings  # by the number of points
    start: Time  # of its workers


class Model(NamedTuple):
    """Predictions for one job."""

    profile: Profile
    signature: Signature
    generations: int
    python: PythonCost | None = None

    def parts(self, mapping: Mapping) -> dict[str, Time]:
        """Of a warm call. Evaluation is charged to the last operation."""
        each = self.in_a_generation(mapping)
        parts = {"allocation": self._allocation(mapping, kept=False), "start": self._start(mapping)}
        return parts | {name: time.times(self.generations) for name, time in each.items()}

    def time(self, mapping: Mapping) -> Time:
        return total(self.parts(mapping).values())

    def in_a_generation(self, mapping: Mapping) -> dict[str, Time]:
        each = {name: self.operation(name, place) for name, place in mapping.as_dict().items()}
        if not mapping.fused:
            each["transfers"] = total([*self._copies(mapping), self._handovers(mapping)])
        return each

    def operation(self, name: str, place: str) -> Time:
        """In one generation."""
        time = self._of_swarm(name, place)
        if name == FUSED:
            # Threads, forms and waves change in steps, which no curve through a few sizes shows.
            work = fused_work(self.signature, self._device(place).hardware)
            time = time.times(work / self._timed_work(place))
        if self.python and name in (FUSED, "selection", "position", "update"):
            handing_over = Time(0) if name == FUSED else self._of_swarm("turn", THREAD)
            time = total([time, handing_over, self._evaluation()])
        return time

    def first_call(self, mapping: Mapping) -> Time:
        """What a call takes besides, if nothing is compiled or allocated yet."""
        what = "fused compile" if mapping.fused else "compile"
        compiles = (self._timings(what, side).at() for side in self._compiled_for(mapping))
        return total([*compiles, self._allocation(mapping, kept=True)])

    def fits(self, mapping: Mapping) -> bool:
        return all(
            self.swarm_bytes <= self._device(side).memory for side in self._compiled_for(mapping)
        )

    @property
    def swarm_bytes(self) -> int:
        return schema_of(self.signature, history_slots(self.generations)).size

    def _timed_work(self, place: str) -> float:
        """That of one run of as many particles, for which the fused engine's timings stand."""
        hardware, particles = self._device(place).hardware, self.signature.runs * self.signature.pop
        as_one_run = self.signature._replace(pop=particles, runs=1)
        if place != GPU and Crew.of(choose_plan(as_one_run, hardware, _FUSED_ENGINE)):
            # A job that learns its threads does not follow its plan's steps between the sizes.
            return fused_work(as_one_run, hardware)
        return self._of_swarm("fused work", place).seconds

    def _start(self, mapping: Mapping) -> Time:
        place = mapping.places[-1]
        times = [self._of_swarm("fused start" if mapping.fused else "start", place)]
        if mapping.uses_gpu and place != GPU:
            on_gpu, on_cpu = (self._timings("start", each).at() for each in (GPU, THREAD))
            times.append(on_gpu.less(on_cpu))
        if self.python:
            times += [self.python.start, self._evaluation()]
        return total(times)

    def _allocation(self, mapping: Mapping, kept: bool) -> Time:
        """A back end keeps a buffer for the next call, unless it is large."""
        size = self.swarm_bytes
        in_use = {GPU if place == GPU else CORES for place in mapping.places}
        return total(
            self._timings("allocation", side).at(size)
            for side in in_use
            if (size <= self._device(side).kept_bytes) == kept
        )

    def _copies(self, mapping: Mapping) -> list[Time]:
        if not mapping.uses_gpu:
            return []
        plan = Mapped(self.signature, self.profile.machine.cpu.hardware, mapping)
        return [
            self._timings("upload" if to_gpu else "download", GPU).at(piece.size)
            for piece, to_gpu in transfers_in_a_generation(
                plan, schema_of(self.signature, 1, plan.members), self.signature
            )
        ]

    def _handovers(self, mapping: Mapping) -> Time:
        """What a round trip takes besides: rows change caches, and each side idles and wakes."""
        # With three operations or fewer, there is one round trip.
        in_use = [place for place in (THREAD, CORES, GPU) if place in mapping.places]
        if len(in_use) == 1:
            return Time(0)
        what, timed = alternating(mapping.operations, *in_use[-2:])
        apart = [self._of_swarm(name, place) for name, place in timed.as_dict().items()]
        return self._of_swarm(what, in_use[-1]).less(total([*apart, *self._copies(timed)]))

    def _evaluation(self) -> Time:
        assert self.python is not None
        return self.python.evaluation.at(self.signature.runs * self.signature.pop)

    def _of_swarm(self, what: str, where: str) -> Time:
        return self._timings(what, where).at(
            self.signature.runs * self.signature.pop, self.signature.dim
        )

    def _timings(self, what: str, where: str) -> Timings:
        try:
            return self.profile.timings[timing_name(what, where)]
        except KeyError as error:
            raise CalibrationError(f"the calibration has no timings of {error}") from None

    def _device(self, place: str) -> Device:
        cpu, gpu = self.profile.machine
        return gpu if gpu and place == GPU else cpu

    @staticmethod
    def _compiled_for(mapping: Mapping) -> list[str]:
        return [CORES] * (not (mapping.fused and mapping.uses_gpu)) + [GPU] * mapping.uses_gpu


def alternating(operations: tuple[str, ...], first: str, last: str) -> tuple[str, Mapping]:
    """A mapping with one round trip, and what its timings at the last place are called."""
    name = "alternating" if first == THREAD else f"alternating with {first}"
    return name, Mapping(operations, (first,) * (len(operations) - 1) + (last,))


def fused_work(signature: Signature, hardware: Hardware) -> float:
    """In rough proportion to the time of a generation, by the plan that the engine would take."""
    plan = choose_plan(signature, hardware, _FUSED_ENGINE)
    if hasattr(plan, "cycles"):
        return plan.cycles
    launch = next(plan.launches(1, 1))
    if hardware.warp == 1:
        runs_in_turn = (
            signature.runs / launch.threads
            if launch.blocks == 1
            else ceil_div(signature.runs, launch.threads)
        )
        return signature.pop * runs_in_turn
    busy = min(launch.blocks, hardware.processors)
    return (
        _CYCLES_FOR_A_LAUNCH
        + _CYCLES_FOR_A_VARIABLE * signature.runs * signature.pop * signature.stride / busy
    )


def cpu_is_quicker(request: Request, gpu: Backend) -> bool:
    """It never measures. Without a calibration it costs a `stat`."""
    if (changed_at := cache_changed_at()) is None:
        return False
    signature, generations = request.signature, request.stopping.generations
    if signature.hosted or signature.fast_math:  # fast_math's bits depend on the back end
        return False
    if signature.dim > MOST_VARIABLES or signature.runs * signature.pop > MOST_PARTICLES:
        return False
    backends = weakref.ref(gpu), request.threads
    return _decide(signature, request.algorithm, generations, *backends, changed_at)


@lru_cache(maxsize=256)
def _decide(
    signature: Signature,
    algorithm: Algorithm,
    generations: int,
    gpu: weakref.ref[Backend],
    threads: int | None,
    changed_at: int,
) -> bool:
    # Looking for a file is quicker than finding out what this machine is.
    calibrated = [each for each in _itself_and_class(signature) if cached_files(each, algorithm)]
    if not calibrated:
        return False
    try:
        machine = Machine.of(choose_backend("cpu", threads), gpu())
    except BackendError:
        return False
    remedy = "`sso advise` measures it again"
    found = (cached_profile(machine, each, algorithm, remedy) for each in calibrated)
    profile = next(filter(None, found), None)
    if profile is None or machine.gpu is None:
        return False
    model = Model(profile, signature, generations)
    staged = choose_plan(model.signature, machine.gpu.hardware, LaunchOptions()).engine == "staged"
    on_gpu = all_on(GPU, algorithm.operations) if staged else fused_on(GPU)
    on_cpu = fused_on(CORES)
    return model.fits(on_cpu) and model.time(on_cpu).seconds < model.time(on_gpu).seconds


def _itself_and_class(signature: Signature) -> list[Signature]:
    """The signature itself, and then its cost class, if it is a light built-in."""
    objective = signature.objective
    if (
        not holds_for_any_dim(objective)
        or objective.kind != "term"
        or objective.work_per_variable > 1
    ):
        return [signature]
    has_angles = re.search(r"math::\w*(cos|sin)", read_source(objective.path).code)
    cost = load_objective(COSTS["trigonometric" if has_angles else "linear"])
    return [signature, signature._replace(objective=cost)]
