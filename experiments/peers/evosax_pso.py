"""evosax has no SSO, so this is its PSO: one `jit` of `vmap` over `lax.scan`."""

from typing import Any

import jax
import jax.numpy as jnp
from evosax.algorithms import PSO

from experiments.peers.jax_sso import OBJECTIVES, batched
from experiments.workloads import UPPER, Workload


def _one_run(workload: Workload, key: Any) -> Any:
    objective, upper = OBJECTIVES[workload.objective], UPPER[workload.objective]
    pso = PSO(workload.pop, jnp.zeros(workload.dim))
    settings = pso.default_params

    def generation(state: Any, key: Any) -> Any:
        x, state = pso.ask(key, state, settings)
        state, _ = pso.tell(key, x, objective(x), state, settings)
        return state, None

    keys = jax.random.split(key, workload.generations + 1)
    x = jax.random.uniform(keys[0], (workload.pop, workload.dim), minval=-upper, maxval=upper)
    state = pso.init(keys[0], x, objective(x), settings)
    state, _ = jax.lax.scan(generation, state, keys[1:], unroll=10)
    return state.best_solution, state.best_fitness


best_values = batched(_one_run)
