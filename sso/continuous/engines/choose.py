"""Picks the form for a job."""

from functools import lru_cache

from sso.checks import one_of, whole_number
from sso.continuous.engines.flat import Flat
from sso.continuous.engines.plan import LARGEST_BLOCK, Plan, Wishes
from sso.continuous.engines.resident import Resident
from sso.continuous.engines.staged import Staged
from sso.continuous.engines.streaming import Streaming
from sso.continuous.layout import Shape
from sso.errors import SettingError
from sso.runtime.backend import Hardware

ENGINES = ("auto", "fused", "staged")
FORMS = {plan.form: plan.engine for plan in (Resident, Streaming, Flat, Staged)}


def check_wishes(engine: str, form: str | None, lanes: int | None, block: int | None) -> Wishes:
    engine = one_of("engine", engine, ENGINES)
    if form is not None:
        owner = FORMS[one_of("form", form, FORMS)]
        if engine not in ("auto", owner):
            raise SettingError(f"form {form!r} belongs to the {owner} engine, not the {engine} one")
        engine = owner
    if lanes is not None:
        lanes = whole_number("lanes", lanes, 1, 32)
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
    if shape.sequential and (wishes.engine == "staged" or not on_cpu):
        raise SettingError(
            "a sequential algorithm moves one particle at a time, "
            "so it runs only on the cpu back end's fused engine"
        )
    if wishes.engine == "staged":
        return Staged(shape, hardware, wishes)
    if wishes.form is not None and (wishes.form == Flat.form) != on_cpu:
        raise SettingError(f"form {wishes.form!r} needs the {'cuda' if on_cpu else 'cpu'} back end")
    if on_cpu:
        return Flat(shape, hardware)
    resident = None if wishes.form == Streaming.form else Resident.best(shape, hardware, wishes)
    if resident is None and wishes.form == Resident.form:
        raise SettingError(
            f"{shape.pop} particles of {shape.dim} variables do not fit the resident form's one "
            "block with these lanes and block_size; leave form unset"
        )
    return resident or Streaming(shape, hardware, wishes)
