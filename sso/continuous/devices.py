"""Decides which back ends a call of `minimize` runs on."""

from typing import NamedTuple

from sso.continuous.algorithms import Algorithm
from sso.continuous.calibration.auto import cpu_is_quicker
from sso.continuous.engines.plan import Wishes
from sso.continuous.mapping import THREAD, Mapping, fused_on
from sso.continuous.multiswarm import Swarms
from sso.continuous.task import Task
from sso.errors import BackendError, SettingError
from sso.runtime.backend import Backend
from sso.runtime.choose import choose_backend

_NO_WISHES = Wishes()


class Devices(NamedTuple):
    main: Backend  # it holds the swarm
    helper: Backend | None = None  # it scores under the naive model, or takes a mapping's steps


def choose_devices(
    task: Task,
    algorithm: Algorithm,
    swarms: Swarms | None,
    wishes: Wishes,
    counts: tuple[int, int, int],
    backend: str | Backend,
    threads: int | None,
) -> Devices:
    on_device = task.function is not None and task.function.arrays != "numpy"
    if wishes.mapping:
        if on_device and not wishes.mapping.fused:
            raise SettingError("a mapping gives a Python function NumPy arrays; leave arrays unset")
        return _for_mapping(wishes.mapping, backend, threads)
    # A trip to the card and back in each generation would cost a NumPy function more than it saves.
    on_host = algorithm.sequential or (task.function is not None and not on_device)
    device = choose_backend("cpu" if on_host and backend == "auto" else backend, threads)
    if wishes.engine == "naive":
        return Devices(device if device.name == "cpu" else choose_backend("cpu", threads), device)
    left_to_us = backend == "auto" and device.name != "cpu" and wishes == _NO_WISHES and not swarms
    if left_to_us and cpu_is_quicker(task.problem, algorithm, *counts[:2], device, threads):
        return Devices(choose_backend("cpu", threads))
    return Devices(device)


def _for_mapping(mapping: Mapping, backend: str | Backend, threads: int | None) -> Devices:
    """`backend` names the card or the host, and the other is the usual one."""
    named = None if backend == "auto" else choose_backend(backend)
    card = named if named and named.hardware.warp > 1 else None
    if mapping.uses_gpu and card is None:
        if named:
            raise SettingError(f"the mapping {mapping} uses the GPU, but backend is {named.name}")
        try:
            card = choose_backend("cuda")
        except BackendError as error:
            raise BackendError(
                f"the mapping {mapping} uses the GPU; {error.cause}", error.fix
            ) from None
    if card and mapping.uses_gpu and mapping.fused:
        return Devices(card)
    host = choose_backend(backend if named and not card else "cpu", threads)
    if mapping == fused_on(THREAD) and host.hardware.processors > 1:
        host = choose_backend("cpu", 1)
    return Devices(host, card if mapping.uses_gpu else None)
