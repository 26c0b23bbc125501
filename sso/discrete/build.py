"""Compiles a problem for a team, and lends the kernels their memory."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sso.discrete.instance import Instance
from sso.discrete.layout import Array, arguments_of, data_offsets, job_struct, offsets_of, raw_bytes
from sso.discrete.neighbourhoods import SAMPLES, Neighbourhood
from sso.runtime.backend import Backend, Module
from sso.runtime.render import KernelSource

MOST_NARROW_INDICES = 2**30


class Variant(NamedTuple):
    """What is compiled in, beside the problem and the neighbourhood."""

    team: str = "many.cuh"
    on_chip: bool = False  # whether a room lies in shared memory
    memory: str = "read-only"  # where the instance is read from
    engine: str = "search/engine.cu"


class Built(NamedTuple):
    instance: Instance
    moves: int
    variant: Variant
    module: Module
    room_bytes: int
    tabu_slots: int
    struct: type[ctypes.Structure] | None = (
        None  # the kernels' argument, if it extends the usual one
    )

    @property
    def shared_bytes(self) -> int:
        data_bytes = data_offsets(self.instance)[-1] if self.variant.memory == "shared" else 0
        return data_bytes + self.variant.on_chip * self.room_bytes


def recipe_of(
    instance: Instance, neighbourhood: Neighbourhood, variant: Variant, lanes: int
) -> KernelSource:
    types = instance.c_types()
    # A CPU's compiler will not vectorise over an index that might wrap round.
    is_narrow = lanes > 1 and instance.space.moves(neighbourhood) <= MOST_NARROW_INDICES
    types["Index"] = "unsigned int" if is_narrow else "unsigned long long"
    switches = {
        "LANES": lanes,
        "ON_CHIP": variant.on_chip,
        "SHARED_DATA": variant.memory == "shared",
        "READ_ONLY_DATA": variant.memory == "read-only",
        "FLIPS": neighbourhood.flips,
        "SAMPLES": SAMPLES,
    }
    return KernelSource.of(
        "search.cu.j2",
        types=tuple(types.items()),
        switches=(*switches.items(), *instance.switches),
        team=f"search/teams/{variant.team}",
        neighbourhood=f"search/neighbourhoods/{neighbourhood.file}",
        problem=instance.source,
        engine=variant.engine,
        job_bytes=ctypes.sizeof(job_struct(instance.cost)),
    )


def build(
    backend: Backend, instance: Instance, neighbourhood: Neighbourhood, variant: Variant, tabu: bool
) -> Built:
    """Call it while the back end is active."""
    hardware = backend.hardware
    module = backend.load(recipe_of(instance, neighbourhood, variant, hardware.warp))
    arguments, answers = arguments_of(instance), np.zeros(2, np.uint64)
    with backend.workspace(answers.nbytes) as address:
        arguments.answers, arguments.tabu = address, tabu
        module.launch("measure_room", 1, 1, arguments)
        backend.download(address, answers)
    room_bytes, tabu_slots = answers.tolist()
    return Built(
        instance, instance.space.moves(neighbourhood), variant, module, room_bytes, tabu_slots
    )


class Memory:
    """The instance and some named arrays on a device. `job` is the kernels' argument."""

    def __init__(
        self, backend: Backend, built: Built, arrays: dict[str, Array], addresses: dict[str, int]
    ) -> None:
        self.backend, self.built, self.arrays, self._addresses = backend, built, arrays, addresses
        self.job = arguments_of(built.instance, built.struct)
        self.job.room_bytes = built.room_bytes
        for name, address in addresses.items():
            setattr(self.job, name, address)
        for offset, array in zip(data_offsets(built.instance), built.instance.arrays, strict=False):
            if array.size:
                backend.upload(addresses["data"] + offset, np.ascontiguousarray(array))

    @property
    def size(self) -> int:
        return sum(array.size for array in self.arrays.values())

    def read(self, name: str) -> NDArray[Any]:
        array = self.arrays[name]
        host = np.empty(array.shape, array.dtype)
        if host.size:
            self.backend.download(self._addresses[name], host)
        return host

    def write(self, name: str, values: ArrayLike) -> None:
        array = self.arrays[name]
        host = np.empty(array.shape, array.dtype)
        host[...] = values
        if host.size:
            self.backend.upload(self._addresses[name], host)

    def clear(self, name: str) -> None:
        self.backend.clear(self._addresses[name], self.arrays[name].size)


@contextmanager
def lend_memory(backend: Backend, built: Built, arrays: dict[str, Array]) -> Iterator[Memory]:
    """Each array is named as its pointer in the kernels' argument."""
    arrays = {"data": raw_bytes(data_offsets(built.instance)[-1]), **arrays}
    *offsets, size = offsets_of([array.size for array in arrays.values()])
    backend.require_memory(size)
    with backend.workspace(size) as start:
        addresses = {name: start + offset for name, offset in zip(arrays, offsets, strict=True)}
        yield Memory(backend, built, arrays, addresses)
