"""Reads and writes calibrations. docs/advise.md gives the format."""

import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sso.continuous.calibration.keys import Machine, Side, Subject
from sso.continuous.calibration.profile import Profile
from sso.continuous.calibration.timings import Point, Timings
from sso.errors import CalibrationError
from sso.runtime.backend import Hardware

FORMAT, VERSION = "cuda-sso calibration", 1
LARGEST_FILE_BYTES = 64 * 2**20


class Calibration(NamedTuple):
    kernels: str
    profiles: list[Profile]


def encode(profiles: Sequence[Profile], kernels: str) -> bytes:
    content = {"kernels": kernels, "profiles": [_plain(profile) for profile in profiles]}
    header = {"format": FORMAT, "version": VERSION, "checksum": _checksum(content)}
    return json.dumps(header | content).encode() + b"\n"


def read_calibration(path: Path) -> Calibration:
    fields = _fields_of(path)
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise CalibrationError(f"{path} is not a calibration")
    if fields.get("version") != VERSION:
        raise CalibrationError(
            f"{path} has format version {fields.get('version')!r}; this cuda-sso reads {VERSION}"
        )
    try:
        content = {name: fields[name] for name in ("kernels", "profiles")}
        if fields["checksum"] != _checksum(content):
            raise ValueError("its checksum does not match")
        return Calibration(content["kernels"], [_profile(each) for each in content["profiles"]])
    except KeyError as error:
        raise CalibrationError(f"{path} is damaged: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise CalibrationError(f"{path} is damaged: {error}") from None


def _fields_of(path: Path) -> Any:
    try:
        if path.exists() and not path.is_file():
            raise CalibrationError(f"{path} is not a file")
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise CalibrationError(
                f"{path} is larger than the {LARGEST_FILE_BYTES >> 20} MiB allowed"
            )
        return json.loads(path.read_bytes())
    except OSError as error:
        raise CalibrationError(f"cannot read {path}: {error.strerror}") from None
    except CalibrationError:
        raise
    except (ValueError, RecursionError) as error:
        raise CalibrationError(f"{path} is damaged, or no calibration: {error}") from None


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, so that an editor may change the layout, the encoding, or 8.0 to 8."""
    values = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _plain(profile: Profile) -> dict[str, Any]:
    sides = {
        name: side and side._asdict() | {"hardware": side.hardware._asdict()}
        for name, side in profile.machine._asdict().items()
    }
    timings = {name: each.points for name, each in profile.timings.items()}
    return {"subject": profile.subject._asdict(), "machine": sides, "timings": timings}


def _profile(plain: dict[str, Any]) -> Profile:
    cpu, gpu = (plain["machine"][name] for name in Machine._fields)
    timings = {name: _timings(name, points) for name, points in plain["timings"].items()}
    return Profile(Machine(_side(cpu), gpu and _side(gpu)), Subject(**plain["subject"]), timings)


def _side(plain: dict[str, Any]) -> Side:
    return Side(**plain)._replace(hardware=Hardware(**plain["hardware"]))


def _timings(name: str, rows: list[list[Any]]) -> Timings:
    points = [Point(*row) for row in rows]
    usable = (all(map(math.isfinite, p)) and min(p[:3]) > 0 <= p.spread for p in points)
    if not (points and all(usable) and len({point[:2] for point in points}) == len(points)):
        raise ValueError(f"the timings of {name} are not positive numbers at distinct sizes")
    return Timings(points)
