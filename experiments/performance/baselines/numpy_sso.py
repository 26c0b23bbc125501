"""Vectorised NumPy on float32 Rosenbrock, one run after another."""

import numpy as np
from numpy.typing import NDArray

from experiments.workloads import CG, CP, CW, UPPER, Workload

Floats = NDArray[np.float32]

_LOWER, _WIDTH = -UPPER["rosenbrock"], 2 * UPPER["rosenbrock"]

# Temporaries of this many variables stay in the cache, which large swarms gain from.
_VARIABLES_AT_ONCE = 65_536


def rosenbrock(x: Floats) -> Floats:
    head = x[:, :-1]
    valley, slope = x[:, 1:] - head * head, 1 - head
    scores: Floats = 100 * np.einsum("ij,ij->i", valley, valley) + np.einsum(
        "ij,ij->i", slope, slope
    )
    return scores


def best_values(workload: Workload, seed: int) -> Floats:
    rng = np.random.Generator(np.random.SFC64(seed))
    return np.array([_one_run(workload, rng) for _ in range(workload.runs)], np.float32)


def _one_run(workload: Workload, rng: np.random.Generator) -> float:
    swarm = _LOWER + _WIDTH * rng.random((workload.pop, workload.dim), np.float32)
    pbests, pbest_scores = swarm.copy(), rosenbrock(swarm)
    rows = max(1, _VARIABLES_AT_ONCE // workload.dim)
    parts = [slice(first, first + rows) for first in range(0, workload.pop, rows)]
    for _ in range(workload.generations):
        gbest = pbests[pbest_scores.argmin()].copy()
        for part in parts:
            x, pbest, pbest_score = swarm[part], pbests[part], pbest_scores[part]
            rho = rng.random(x.shape, np.float32)
            fresh = _LOWER + (rho - CG) * (_WIDTH / (1 - CG))
            # Multiplying by masks is twice as fast as np.where, which mispredicts its branches.
            keep, own, shared = rho < CW, rho < CP, rho < CG
            x *= keep
            x += (keep ^ own) * pbest + (own ^ shared) * gbest + ~shared * fresh
            score = rosenbrock(x)
            improved = score < pbest_score
            pbest[improved], pbest_score[improved] = x[improved], score[improved]
    return float(pbest_scores.min())
