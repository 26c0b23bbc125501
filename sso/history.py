"""Reads a history as kernels write it. `record_history` in kernels/swarm/swarm.cuh says how."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

CAPACITY = 1025


def slots_for(generations: int) -> int:
    return min(generations + 1, CAPACITY)


def sampled_generations(generations: int) -> NDArray[np.int64]:
    """Those that are still in the slots. Generation g lies in slot g % CAPACITY."""
    stride = 1 << (generations // CAPACITY).bit_length()
    return np.arange(0, generations + 1, stride, dtype=np.int64)


def read_history(
    slots: NDArray[Any], final: NDArray[Any], generations: int
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Each run's best so far, and the generation of each sample. The last one is always there."""
    sampled = sampled_generations(generations)
    if generations < CAPACITY:
        return slots[:, : generations + 1], sampled
    history = slots[:, sampled % CAPACITY]
    if sampled[-1] == generations:
        return history, sampled
    return np.column_stack([history, final]), np.append(sampled, generations)
