"""A profile: all that was timed for one subject on one machine."""

from typing import NamedTuple

from sso.continuous.calibration.keys import Machine, Subject
from sso.continuous.calibration.timings import Timings


class Profile(NamedTuple):
    """docs/advise.md lists the names of the timings."""

    machine: Machine
    subject: Subject
    timings: dict[str, Timings]


def timing_name(what: str, where: str) -> str:
    return f"{what}/{where}"
