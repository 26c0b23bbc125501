"""EvoX has no SSO, so this is its PSO on Rosenbrock, one run, with the step compiled by PyTorch."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from evox.algorithms import PSO
from evox.problems.numerical import Rosenbrock
from evox.workflows import StdWorkflow
from numpy.typing import NDArray

from experiments.workloads import UPPER, Workload

_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def device_name() -> str:
    return str(torch.cuda.get_device_name()) if _DEVICE == "cuda" else "CPU"


def best_values(workload: Workload, seed: int) -> NDArray[np.floating[Any]]:
    workflow, step = _compiled(workload)
    torch.manual_seed(seed)
    workflow.algorithm.load_state_dict(_new_pso(workload).state_dict(), assign=True)
    with torch.no_grad():
        workflow.init_step()
        for _ in range(workload.generations):
            step()
    return np.array([workflow.algorithm.global_best_fit.item()])


def _new_pso(workload: Workload) -> Any:
    upper = torch.full((workload.dim,), UPPER["rosenbrock"])
    return PSO(workload.pop, -upper, upper, device=_DEVICE)


@lru_cache(maxsize=1)
def _compiled(workload: Workload) -> tuple[Any, Any]:
    workflow = StdWorkflow(_new_pso(workload), Rosenbrock(), device=_DEVICE)
    return workflow, torch.compile(workflow.step, dynamic=False)
