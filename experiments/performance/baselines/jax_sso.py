"""JAX: one `jit` of `vmap` over `lax.scan`, with one uniform number for each variable."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from experiments.workloads import CG, CP, CW, UPPER, Workload

BestValues = Callable[[Workload, int], NDArray[np.floating[Any]]]


def device_name() -> str:
    return str(jax.devices()[0].device_kind)


def rosenbrock(x: Any) -> Any:
    head = x[:, :-1]
    return jnp.sum(100 * (x[:, 1:] - head**2) ** 2 + (1 - head) ** 2, axis=1)


def rastrigin(x: Any) -> Any:
    return jnp.sum(x * x + 10 - 10 * jnp.cos(2 * jnp.pi * x), axis=1)


def ackley(x: Any) -> Any:
    funnel = jnp.exp(-0.2 * jnp.sqrt(jnp.mean(x * x, axis=1)))
    return 20 + jnp.e - 20 * funnel - jnp.exp(jnp.mean(jnp.cos(2 * jnp.pi * x), axis=1))


OBJECTIVES = {"rosenbrock": rosenbrock, "rastrigin": rastrigin, "ackley": ackley}


def batched(one_run: Callable[[Workload, Any], Any]) -> BestValues:
    """Compiles `one_run(workload, key)`, which gives a point and its score, for all runs."""

    def all_runs(workload: Workload, seed: Any) -> Any:
        keys = jax.random.split(jax.random.key(seed), workload.runs)
        return jax.vmap(partial(one_run, workload))(keys)

    compiled = jax.jit(all_runs, static_argnums=0)

    def best_values(workload: Workload, seed: int) -> NDArray[np.floating[Any]]:
        with jax.enable_x64(True) if workload.dtype == "float64" else nullcontext():
            _, scores = jax.device_get(compiled(workload, seed))
        return np.asarray(scores)

    return best_values


def _one_run(workload: Workload, key: Any) -> Any:
    shape, dtype = (workload.pop, workload.dim), workload.dtype
    objective, upper = OBJECTIVES[workload.objective], UPPER[workload.objective]

    def generation(state: Any, key: Any) -> Any:
        x, pbest, pbest_score = state
        gbest = pbest[jnp.argmin(pbest_score)]
        rho = jax.random.uniform(key, shape, dtype)
        fresh = (rho - CG) * (2 * upper / (1 - CG)) - upper
        x = jnp.where(rho < CW, x, jnp.where(rho < CP, pbest, jnp.where(rho < CG, gbest, fresh)))
        score = objective(x)
        improved = score < pbest_score
        return (x, jnp.where(improved[:, None], x, pbest), jnp.minimum(score, pbest_score)), None

    keys = jax.random.split(key, workload.generations + 1)
    x = jax.random.uniform(keys[0], shape, dtype, -upper, upper)
    (_, pbest, scores), _ = jax.lax.scan(generation, (x, x, objective(x)), keys[1:], unroll=10)
    best = jnp.argmin(scores)
    return pbest[best], scores[best]


best_values = batched(_one_run)
