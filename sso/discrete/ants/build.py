"""Compiles a colony's kernels for a problem and its search."""

import ctypes
import math

import numpy as np

from sso.discrete.ants.layout import colony_struct
from sso.discrete.ants.terrain import Terrain
from sso.discrete.build import MOST_NARROW_INDICES, Built, Variant
from sso.discrete.instance import Instance
from sso.discrete.layout import arguments_of
from sso.runtime.backend import Backend
from sso.runtime.render import KernelSource

_TURNS = {"warp": "ants/steps.cu", "card": "ants/sweeps.cu"}


def recipe_of(instance: Instance, form: str, on_chip: bool, lanes: int) -> KernelSource:
    types = instance.c_types()
    is_narrow = form == "warp" or math.comb(instance.space.n, 2) <= MOST_NARROW_INDICES
    types["Index"] = "unsigned int" if is_narrow else "unsigned long long"
    switches = {"LANES": lanes, "ON_CHIP": on_chip, "SHARED_DATA": False, "READ_ONLY_DATA": True}
    return KernelSource.of(
        "ants.cu.j2",
        types=tuple(types.items()),
        switches=(*switches.items(), *instance.switches),
        search=instance.source,
        turns=_TURNS[form],
        job_bytes=ctypes.sizeof(colony_struct(instance.cost)),
    )


def build(
    backend: Backend, terrain: Terrain, instance: Instance, form: str, on_chip: bool, parts: int
) -> Built:
    """Call it while the back end is active."""
    module = backend.load(recipe_of(instance, form, on_chip, backend.hardware.warp))
    struct = colony_struct(instance.cost)
    arguments, answer = arguments_of(instance, struct), np.zeros(1, np.uint64)
    arguments.candidates, arguments.parts = terrain.candidates, parts
    with backend.workspace(answer.nbytes) as address:
        arguments.answers = address
        module.launch("measure_room", 1, 1, arguments)
        backend.download(address, answer)
    variant = Variant(on_chip=on_chip, engine=_TURNS[form])
    return Built(instance, 0, variant, module, answer.item(), 0, struct)
