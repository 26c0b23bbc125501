"""Picks the form, lanes and grid for a job, from its shape and the hardware's attributes."""

from functools import lru_cache

from sso.checks import one_of, whole_number
from sso.continuous.engines.ahead import Ahead
from sso.continuous.engines.cluster import Cluster
from sso.continuous.engines.flat import Flat
from sso.continuous.engines.hosted import HostedOnCpu, HostedOnGpu
from sso.continuous.engines.plan import LARGEST_BLOCK, MOST_LANES, Plan, Wishes
from sso.continuous.engines.resident import Resident
from sso.continuous.engines.staged import Staged
from sso.continuous.engines.streaming import Streaming
from sso.continuous.engines.sweeping import Sweeping
from sso.continuous.layout import MOST_PARTICLES, Shape
from sso.errors import SettingError
from sso.runtime.backend import Hardware

# These hold a particle in registers, so each has limits. Streaming has none.
_HOLDING = (Resident, Cluster, Ahead, Sweeping)

ENGINES = ("auto", "fused", "staged")
FORMS = {plan.form: plan.engine for plan in (*_HOLDING, Streaming, Flat, Staged)}


def check_wishes(engine: str, form: str | None, lanes: int | None, block: int | None) -> Wishes:
    engine = one_of("engine", engine, ENGINES)
    if form is not None:
        owner = FORMS[one_of("form", form, FORMS)]
        if engine not in ("auto", owner):
            raise SettingError(f"form {form!r} belongs to the {owner} engine, not the {engine} one")
        engine = owner
    if lanes is not None:
        lanes = whole_number("lanes", lanes, 1, MOST_LANES)
        if lanes & (lanes - 1):
            raise SettingError(f"lanes must be a power of two, not {lanes}")
    if block is not None:
        block = whole_number("block_size", block, 32, LARGEST_BLOCK)
        if block % 32:
            raise SettingError(f"block_size must be a multiple of 32, not {block}")
    return Wishes(engine, form, lanes, block)


@lru_cache(maxsize=256)
def choose_plan(shape: Shape, hardware: Hardware, wishes: Wishes) -> Plan:
    on_cpu = hardware.warp == 1
    if shape.hosted:
        return _hosted(shape, hardware, wishes)
    if shape.sequential and (wishes.engine == "staged" or not on_cpu):
        raise SettingError(
            "a sequential algorithm moves one particle at a time, "
            "so it runs only on the cpu back end's fused engine"
        )
    if wishes.engine == "staged":
        return Staged(shape, hardware, wishes if on_cpu else _within_a_warp(wishes, hardware))
    if wishes.form is not None and (wishes.form == Flat.form) != on_cpu:
        raise SettingError(f"form {wishes.form!r} needs the {'cuda' if on_cpu else 'cpu'} back end")
    if on_cpu:
        return Flat(shape, hardware)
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
    return Streaming(shape, hardware, _within_a_warp(wishes, hardware))


def candidate_plans(shape: Shape, hardware: Hardware, wishes: Wishes) -> list[Plan]:
    """Every layout that holds particles in registers and fits, with the likely fastest first."""
    if shape.runs * shape.pop > MOST_PARTICLES:
        return []
    plans: list[Plan] = []
    for kind in _HOLDING if hardware.cooperative else (Resident, Cluster):
        if wishes.form in (None, kind.form) and kind.form not in wishes.refused:
            plans += kind.candidates(shape, hardware, wishes)
    return sorted(plans, key=lambda plan: plan.cycles)


def _hosted(shape: Shape, hardware: Hardware, wishes: Wishes) -> Plan:
    if shape.sequential:
        raise SettingError(
            "a sequential algorithm moves one particle at a time, so its objective and "
            "constraints must be CUDA C, and not Python"
        )
    if wishes.form is not None:
        raise SettingError(
            f"the {wishes.form} form cannot pause for an objective or constraints in Python; "
            "leave form unset"
        )
    if hardware.warp == 1:
        return HostedOnCpu(shape, hardware)
    return HostedOnGpu(shape, hardware, _within_a_warp(wishes, hardware))


def _within_a_warp(wishes: Wishes, hardware: Hardware) -> Wishes:
    if wishes.lanes and wishes.lanes > hardware.warp:
        raise SettingError(
            f"lanes must be at most {hardware.warp} here, not {wishes.lanes}: wider teams need the "
            "resident, cluster, ahead or sweeping form, and an objective made of terms or samples"
        )
    return wishes
