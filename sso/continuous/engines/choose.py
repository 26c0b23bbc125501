"""Picks the form, lanes and grid for a job, from its shape and the hardware's attributes."""

from functools import lru_cache

from sso.checks import one_of, whole_number
from sso.continuous.engines.ahead import Ahead
from sso.continuous.engines.cluster import Cluster
from sso.continuous.engines.flat import Flat
from sso.continuous.engines.hosted import HostedOnCpu, HostedOnGpu
from sso.continuous.engines.island import InGlobalMemory, InSharedMemory
from sso.continuous.engines.mapped import Mapped, MappedTurns
from sso.continuous.engines.meetings import Multiswarm
from sso.continuous.engines.naive import Naive
from sso.continuous.engines.plan import LARGEST_BLOCK, MOST_LANES, Plan, Wishes
from sso.continuous.engines.resident import Resident
from sso.continuous.engines.staged import Staged
from sso.continuous.engines.streaming import Streaming
from sso.continuous.engines.sweeping import Sweeping
from sso.continuous.layout import MOST_PARTICLES, Shape
from sso.continuous.mapping import Mapping
from sso.continuous.multiswarm import is_asynchronous
from sso.errors import SettingError
from sso.runtime.backend import Hardware

# These hold a particle in registers, so each has limits. Streaming has none.
_HOLDING = (Resident, Cluster, Ahead, Sweeping)

ENGINES = ("auto", "fused", "staged")
_ISLAND_FORMS = (InSharedMemory.form, InGlobalMemory.form)
FORMS = {
    plan.form: plan.engine
    for plan in (*_HOLDING, Streaming, InSharedMemory, InGlobalMemory, Flat, Staged)
}
# The survey's parallel models, and the engine of each.
MODELS = {"naive": "naive", "multiphase": "staged", "all-gpu": "fused", "multiswarm": "auto"}

# With more variables in a swarm, a block alone takes longer than the staged engine's launches.
_MOST_VARIABLES_FOR_A_BLOCK = 2**15


def check_wishes(
    engine: str,
    form: str | None,
    lanes: int | None,
    block: int | None,
    model: str | None = None,
    mapping: Mapping | None = None,
) -> Wishes:
    engine = one_of("engine", engine, ENGINES)
    if mapping:
        if (engine, form, model) != ("auto", None, None):
            raise SettingError("a mapping chooses the engine; leave engine, form and model unset")
        engine = "fused" if mapping.fused else Mapped.engine
    if form is not None:
        owner = FORMS[one_of("form", form, FORMS)]
        if engine not in ("auto", owner):
            raise SettingError(f"form {form!r} belongs to the {owner} engine, not the {engine} one")
        engine = owner
    if model is not None and (own := MODELS[one_of("model", model, MODELS)]) != "auto":
        if engine not in ("auto", own):
            raise SettingError(
                f"model {model!r} is the {own} engine, not the {engine} one; "
                "leave engine and form unset"
            )
        engine = own
    if lanes is not None:
        lanes = whole_number("lanes", lanes, 1, MOST_LANES)
        if lanes & (lanes - 1):
            raise SettingError(f"lanes must be a power of two, not {lanes}")
    if block is not None:
        block = whole_number("block_size", block, 32, LARGEST_BLOCK)
        if block % 32:
            raise SettingError(f"block_size must be a multiple of 32, not {block}")
    return Wishes(engine, form, lanes, block, mapping=mapping)


@lru_cache(maxsize=256)
def choose_plan(shape: Shape, hardware: Hardware, wishes: Wishes) -> Plan:
    if wishes.mapping and not wishes.mapping.fused:
        return _mapped(shape, hardware, wishes.mapping)
    if shape.swarms is None:
        return _for_one_swarm(shape, hardware, wishes)
    return Multiswarm(_for_one_swarm(shape.apart(), hardware, wishes), shape, hardware)


def _for_one_swarm(shape: Shape, hardware: Hardware, wishes: Wishes) -> Plan:
    on_cpu = hardware.warp == 1
    if shape.hosted:
        return _hosted(shape, hardware, wishes)
    if shape.sequential and (wishes.engine in ("staged", "naive") or not on_cpu):
        raise SettingError(
            "a sequential algorithm moves one particle at a time, "
            "so it runs only on the cpu back end's fused engine"
        )
    if wishes.engine == "naive":
        return Naive(shape, hardware)
    if wishes.engine == "staged":
        return Staged(shape, hardware, wishes if on_cpu else within_a_warp(wishes, hardware))
    if wishes.form is not None and (wishes.form == Flat.form) != on_cpu:
        raise SettingError(f"form {wishes.form!r} needs the {'cuda' if on_cpu else 'cpu'} back end")
    if on_cpu:
        return Flat(shape, hardware)
    if wishes.form in _ISLAND_FORMS or (wishes.form is None and is_asynchronous(shape.swarms)):
        return _in_one_block(shape, hardware, wishes)
    if shape.rule.reads_tables:
        return _with_tables(shape, hardware, wishes)
    if wishes.form in (Ahead.form, Sweeping.form) and not hardware.cooperative:
        raise SettingError(
            f"the {wishes.form} form needs cooperative launches, which this card does not have; "
            "leave form unset"
        )
    if plans := candidate_plans(shape, hardware, wishes):
        return plans[0]
    if wishes.form not in (None, Streaming.form):
        raise SettingError(
            f"{shape.pop} particles of {shape.dim} variables do not fit the {wishes.form} form "
            "with these lanes and block_size; leave form unset"
        )
    return Streaming(shape, hardware, within_a_warp(wishes, hardware))


def candidate_plans(shape: Shape, hardware: Hardware, wishes: Wishes) -> list[Plan]:
    """Every layout that holds particles in registers and fits, with the likely fastest first."""
    if shape.runs * shape.pop > MOST_PARTICLES:
        return []
    plans: list[Plan] = []
    for kind in _HOLDING if hardware.cooperative else (Resident, Cluster):
        if wishes.form in (None, kind.form) and kind.form not in wishes.refused:
            plans += kind.candidates(shape, hardware, wishes)
    return sorted(plans, key=lambda plan: plan.cycles)


def _in_one_block(shape: Shape, hardware: Hardware, wishes: Wishes) -> Plan:
    shared = InSharedMemory(shape, hardware, within_a_warp(wishes, hardware))
    if shared.fits and wishes.form != InGlobalMemory.form:
        return shared
    if wishes.form == shared.form:
        raise SettingError(
            f"{shape.pop} particles of {shape.dim} variables need {shared.shared_bytes:,} bytes of "
            f"shared memory, and a block has {shared.room:,}; use form 'global', or leave it unset"
        )
    return InGlobalMemory(shape, hardware, wishes)


def _with_tables(shape: Shape, hardware: Hardware, wishes: Wishes) -> Plan:
    if wishes.form is not None:
        raise SettingError(
            f"the {wishes.form} form cannot sort or sum a population, as roulette and rank "
            "selection and a second elite need; use form 'shared' or 'global', or leave it unset"
        )
    small = shape.pop * shape.stride <= _MOST_VARIABLES_FOR_A_BLOCK
    if small or 2 * shape.runs >= hardware.processors or wishes.engine == "fused":
        return _in_one_block(shape, hardware, wishes)
    return Staged(shape, hardware, within_a_warp(wishes, hardware))


def _mapped(shape: Shape, hardware: Hardware, mapping: Mapping) -> Plan:
    if shape.sequential:
        raise SettingError(
            "a sequential algorithm moves one particle at a time, so it has no operations to map"
        )
    if shape.swarms:
        raise SettingError(
            "a mapping of operations takes one swarm in each run; leave swarms unset"
        )
    return (MappedTurns if shape.hosted else Mapped)(shape, hardware, mapping)


def _hosted(shape: Shape, hardware: Hardware, wishes: Wishes) -> Plan:
    if shape.sequential:
        raise SettingError(
            "a sequential algorithm moves one particle at a time, so its objective and "
            "constraints must be CUDA C, and not Python"
        )
    if wishes.engine == "naive":
        raise SettingError(
            "the naive model evaluates on the device, so its objective and constraints must be "
            "CUDA C, and not Python"
        )
    if wishes.form is not None:
        raise SettingError(
            f"the {wishes.form} form cannot pause for an objective or constraints in Python; "
            "leave form unset"
        )
    if hardware.warp == 1:
        return HostedOnCpu(shape, hardware)
    return HostedOnGpu(shape, hardware, within_a_warp(wishes, hardware))


def within_a_warp(wishes: Wishes, hardware: Hardware) -> Wishes:
    if wishes.lanes and wishes.lanes > hardware.warp:
        raise SettingError(
            f"lanes must be at most {hardware.warp} here, not {wishes.lanes}: wider teams need the "
            "resident, cluster, ahead or sweeping form, and an objective made of terms or samples"
        )
    return wishes
