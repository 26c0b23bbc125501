"""Which seed and which run indices a call uses."""

import os
from typing import TypeAlias

import numpy as np

from sso.checks import whole_number
from sso.errors import SizeError

LARGEST_SEED = 2**64 - 1
RUN_INDICES = 2**32

Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"


def choose_seed(given: Seed, stored: int | None = None) -> int:
    """The user's, or else a checkpoint's, or else a new one. A NumPy generator gives one."""
    seed = stored if given is None else given
    if seed is None or hasattr(seed, "bytes"):
        drawn = getattr(seed, "bytes", os.urandom)(8)
        return int.from_bytes(drawn, "little") >> 11  # 53 bits, which every JSON reader keeps
    return whole_number("seed", seed, 0, LARGEST_SEED)


def check_run_indices(runs: int, first_run: int) -> None:
    if first_run + runs > RUN_INDICES:
        raise SizeError(f"first_run + runs must be at most {RUN_INDICES:,}")
