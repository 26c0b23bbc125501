"""Which seed a call uses."""

import os
from typing import TypeAlias

import numpy as np

from sso.checks import whole_number

LARGEST_SEED = 2**64 - 1

Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"


def choose_seed(given: Seed, stored: int | None = None) -> int:
    """The user's, or else a checkpoint's, or else a new one. A NumPy generator gives one."""
    seed = stored if given is None else given
    if seed is None or hasattr(seed, "bytes"):
        drawn = getattr(seed, "bytes", os.urandom)(8)
        return int.from_bytes(drawn, "little") >> 11  # 53 bits, which every JSON reader keeps
    return whole_number("seed", seed, 0, LARGEST_SEED)
