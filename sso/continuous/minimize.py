"""`minimize`: from settings to a result."""

import os
from typing import Any, NoReturn

from numpy.typing import ArrayLike, DTypeLike

from sso.checkpoint import DEFAULT_SECONDS
from sso.checks import Seed, choose_seed
from sso.continuous.algorithms import DEFAULT_ALGORITHM, AlgorithmLike, as_algorithm
from sso.continuous.building import build_and_run
from sso.continuous.callables import Map
from sso.continuous.checkpoint import Checkpoint
from sso.continuous.devices import choose_devices
from sso.continuous.engines.choose import check_wishes
from sso.continuous.foreign_keywords import refuse_keyword
from sso.continuous.inputs import DEFAULT_EQUALITY_TOL
from sso.continuous.job import check_counts
from sso.continuous.mapping import MappingLike, as_mapping
from sso.continuous.multiswarm import SwarmsLike, as_swarms, particles_in_a_run
from sso.continuous.run import Call
from sso.continuous.task import AnyObjective, make_task
from sso.result import Result
from sso.runtime.backend import Backend
from sso.stopping import Callback, check_stopping


def minimize(
    objective: AnyObjective,
    bounds: Any = None,
    args: Any = (),
    *,
    dim: int | None = None,
    x0: ArrayLike | None = None,
    integrality: ArrayLike | None = None,
    maximize: bool | None = None,
    constraints: Any = (),
    equality_tol: float = DEFAULT_EQUALITY_TOL,
    dtype: DTypeLike | None = None,
    shift: int | None = None,
    vectorized: bool = False,
    arrays: str = "numpy",
    algorithm: AlgorithmLike = DEFAULT_ALGORITHM,
    swarms: SwarmsLike = None,
    fast_math: bool = False,
    runs: int = 1,
    first_run: int = 0,
    seed: Seed = None,
    generations: int | None = None,
    target: float | None = None,
    patience: int | None = None,
    max_evals: float | None = None,
    max_time: float | None = None,
    callback: Callback | None = None,
    callback_every: int = 1,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_every: float = DEFAULT_SECONDS,
    workers: int | Map = 1,
    backend: str | Backend = "auto",
    mapping: MappingLike | None = None,
    model: str | None = None,
    engine: str = "auto",
    form: str | None = None,
    block_size: int | None = None,
    lanes: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **unknown: NoReturn,
) -> Result:
    """Minimizes an objective within bounds, in one or many independent runs.

    Args:
        objective: A Python function `f(x, *args)`, a built-in's name, the path of a .cu file, or
            CUDA C in a string.
        bounds: One (lower, upper) pair for all variables, a pair for each, or a
            `scipy.optimize.Bounds`. The default is the objective's own.
        args: More arguments for a Python function, or arrays for CUDA C.
        dim: The number of variables, unless `bounds` or `x0` gives it.
        x0: A point, or rows of points, that each run's first population includes.
        integrality: For each variable or for all, whether it is an integer.
        maximize: Whether higher values are better.
        constraints: SciPy's `Bounds`, `LinearConstraint` or `NonlinearConstraint`, or a list.
        equality_tol: How far from its value an equality still holds.
        dtype: float64 is the default for a Python function, and float32 for CUDA C.
        shift: A seed that moves the optimum to a random place within the bounds.
        vectorized: Whether Python functions take one ROW for each particle. SciPy passes columns.
        arrays: "cupy" or "torch" gives those rows to the objective on the device.
        algorithm: A name, a settings object such as `SSO(pop=100)`, or the path of a rule.
        swarms: Gives each run several swarms: "independent", "shared-best", "sliced", "islands",
            or a settings object such as `Islands(count=64)`.
        fast_math: Whether `math::` trades accuracy, and the same bits on every back end, for speed.
        runs: How many independent runs to make.
        first_run: The index of the first run. A run is the same in any batch.
        seed: From 0 to 2**64 - 1, or a NumPy generator to draw one. The result records it.
        generations: How many follow the first population. The default is 1,000, or no limit with
            `max_evals` or `max_time`.
        target: A run ends when it has a feasible point this good.
        patience: A run ends after so many generations with nothing better.
        max_evals: The most points that a run may try.
        max_time: Seconds for the whole call, after any compile.
        callback: Gets the result so far, and ends the call by returning True.
        callback_every: Generations between two callbacks.
        checkpoint: A file in which the state is saved, and from which it is resumed.
        checkpoint_every: Seconds between two saves.
        workers: Processes for a Python function of one point, -1 for all cores, or a map function.
        backend: "auto", "cuda", "cpu", or a back end object.
        mapping: Where each operation runs, as in "step=cores,update=gpu". `advise` ranks them.
        model: "naive", "multiphase" or "all-gpu". "multiswarm" makes islands the default `swarms`.
        engine: "auto", "fused" or "staged".
        form: Forces one of the fused engine's forms on a GPU, such as "shared" or "global".
        block_size: Threads in a GPU block.
        lanes: GPU threads that share a particle.
        threads: The most that the cpu back end may use.
        progress: Whether a long run draws a bar on a terminal. A notebook gets one by default.

    Nothing from `checkpoint` on changes the values found, except that default. Ctrl-C ends the call
    early with the best so far, and sets `interrupted` in the result.
    """
    for keyword in unknown:
        refuse_keyword(keyword, minimize)
    task = make_task(
        objective, bounds, dim, dtype, shift, args, x0, integrality, maximize,
        constraints, equality_tol, vectorized, workers, arrays, fast_math,
    )  # fmt: skip
    algorithm, swarms = as_algorithm(algorithm), as_swarms(swarms, model)
    pop = particles_in_a_run(algorithm.pop, swarms)
    stopping = check_stopping(
        pop, generations, target, patience, max_evals, max_time, callback, callback_every
    )
    counts = check_counts(stopping.generations, runs, first_run)
    placed = None if mapping is None else as_mapping(mapping, algorithm.operations)
    wishes = check_wishes(engine, form, lanes, block_size, model, placed)
    saved = None if checkpoint is None else Checkpoint(checkpoint, checkpoint_every)
    seed = choose_seed(seed, saved.seed if saved else None)
    if saved:
        saved.claim(task, algorithm, swarms, *counts[1:], seed, stopping)

    device, helper = choose_devices(task, algorithm, swarms, wishes, counts, backend, threads)
    call = Call(task, seed, stopping, device, saved, progress)
    return build_and_run(call, algorithm, swarms, wishes, counts, helper)
