"""The calibrations in the cache, a file for each profile, and those that were exported."""

import os
import warnings
from pathlib import Path

from sso.checkpoint import short_digest
from sso.continuous.calibration.files import encode, read_calibration
from sso.continuous.calibration.keys import Machine, Subject, kernels_key
from sso.continuous.calibration.profile import Profile
from sso.errors import CalibrationError, CalibrationWarning
from sso.files import save, write_whole
from sso.runtime.cache import cache_folder


def calibrations_folder() -> Path:
    return cache_folder() / "calibrations"


def has_any_for(subject: Subject) -> bool:
    """On whatever machine. It is quicker than finding out what this machine is."""
    return any(calibrations_folder().glob(f"{subject.key}-*.json"))


class Store:
    """Those of one machine, for the kernels as they are now."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._kernels = machine, kernels_key()
        self._ending = f"-{short_digest(machine.key, self._kernels)}.json"

    def find(self, subject: Subject, otherwise: str) -> Profile | None:
        """`otherwise` ends the warning about a file that cannot be trusted."""
        return self._trusted(calibrations_folder() / f"{subject.key}{self._ending}", otherwise)

    def keep(self, profile: Profile) -> None:
        path = calibrations_folder() / f"{profile.subject.key}{self._ending}"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, encode([profile], self._kernels))
        except OSError as error:
            _warn(f"cannot write {path}: {error.strerror}; the next advice will measure again")

    def export(self, latest: Profile, path: Path) -> int:
        """Writes all of them into one file, and says how many they are."""
        files = sorted(calibrations_folder().glob(f"*{self._ending}"))
        found = (self._trusted(file, "it is left out") for file in files)
        profiles = {each.subject.key: each for each in (*found, latest) if each}
        save(path, encode(list(profiles.values()), self._kernels))
        return len(profiles)

    def _trusted(self, path: Path, otherwise: str) -> Profile | None:
        if not os.path.exists(path):
            return None
        try:
            for profile in _of_these_kernels(path, self._kernels):
                if profile.machine.key != self._machine.key:
                    raise CalibrationError(f"{path} is of another machine, {profile.machine}")
                if path.name.startswith(profile.subject.key):
                    return profile._replace(machine=self._machine)
            raise CalibrationError(f"{path} is of another algorithm or objective")
        except CalibrationError as error:
            _warn(f"{error}; {otherwise}")
            return None


def exported_profile(path: Path, subject: Subject) -> Profile:
    remedy = "Run the same `sso advise` with --export on the machine in question"
    try:
        profiles = _of_these_kernels(path, kernels_key())
    except CalibrationError as error:
        raise CalibrationError(f"{error}. {remedy}") from None
    for profile in profiles:
        if profile.subject.key == subject.key:
            return profile
    held = "; ".join(profile.subject.words for profile in profiles) or "nothing"
    raise CalibrationError(f"{path} has no timings of {subject.words}. It has: {held}. {remedy}")


def _of_these_kernels(path: Path, kernels: str) -> list[Profile]:
    calibration = read_calibration(path)
    if calibration.kernels != kernels:
        raise CalibrationError(f"{path} was measured with other kernels or another cuda-sso")
    return calibration.profiles


def _warn(message: str) -> None:
    warnings.warn(message, CalibrationWarning, stacklevel=2)
