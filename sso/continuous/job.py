"""A job: checked settings, with the plan, memory layout and source that follow from them."""

import ctypes
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sso.checks import check_run_indices, whole_number
from sso.continuous.algorithms import Algorithm
from sso.continuous.engines.choose import choose_plan
from sso.continuous.engines.plan import Plan, Wishes
from sso.continuous.layout import MOST_PARTICLES, Layout, Shape, lay_out, swarm_struct
from sso.continuous.multiswarm import SlicedSwarms, Swarms, particles_in_a_run
from sso.continuous.objectives import Objective
from sso.continuous.problem import Problem
from sso.errors import SettingError, SizeError
from sso.result import history_slots
from sso.runtime.backend import Backend, Hardware
from sso.runtime.render import KernelSource
from sso.stopping import MOST_GENERATIONS


class Job(NamedTuple):
    problem: Problem
    algorithm: Algorithm
    parameters: dict[str, float]  # as the rule's file orders them
    generations: int
    first_run: int
    shape: Shape
    wishes: Wishes
    plan: Plan
    layout: Layout
    recipe: KernelSource

    def replan(self, hardware: Hardware, wishes: Wishes) -> "Job":
        return self._replace(wishes=wishes).with_plan(choose_plan(self.shape, hardware, wishes))

    def with_plan(self, plan: Plan) -> "Job":
        layout, recipe = _following(
            plan, self.problem, self.algorithm, self.shape, self.generations
        )
        return self._replace(plan=plan, layout=layout, recipe=recipe)

    def check_fits(self, backend: Backend) -> None:
        backend.require_memory(self.layout.size)
        self.check_size()

    def check_size(self) -> None:
        check_size(self.problem, self.shape)
        check_run_indices(self.shape.runs, self.first_run)


def check_size(problem: Problem, shape: Shape) -> None:
    problem.check_size()
    if (particles := shape.runs * shape.pop) > MOST_PARTICLES:
        raise SizeError(f"runs x pop must be at most {MOST_PARTICLES:,}, not {particles:,}")


def check_counts(generations: int, runs: int, first_run: int) -> tuple[int, int, int]:
    return (
        whole_number("generations", generations, 0, MOST_GENERATIONS),
        whole_number("runs", runs, 1),
        whole_number("first_run", first_run, 0),
    )


def shape_of(
    problem: Problem, algorithm: Algorithm, runs: int, swarms: Swarms | None = None
) -> Shape:
    objective = problem.objective
    return Shape(
        runs=runs,
        pop=particles_in_a_run(algorithm.pop, swarms),
        dim=problem.dim,
        dtype=problem.dtype,
        rule=algorithm.rule_file(),
        sequential=algorithm.sequential,
        whole_point=objective.kind == "evaluate",
        shifted=problem.shift is not None,
        common_bounds=problem.box.common,
        integers=problem.box.integer is not None,
        samples=problem.arg_shapes[0][0] if objective.kind == "sample" else 0,
        constraints=objective.constraints,
        constrained=objective.constraints > 0 or problem.python_constraints,
        hosted=problem.hosted,
        data_size=sum(rows * columns for rows, columns in problem.arg_shapes),
        x0_rows=problem.x0_rows,
        operators=algorithm.operators,
        work_per_variable=objective.work_per_variable,
        swarms=swarms,
    )


def make_job(
    problem: Problem,
    algorithm: Algorithm,
    hardware: Hardware,
    wishes: Wishes,
    generations: int = 0,
    runs: int = 1,
    first_run: int = 0,
    swarms: Swarms | None = None,
) -> Job:
    generations, runs, first_run = check_counts(generations, runs, first_run)
    shape = shape_of(problem, algorithm, runs, swarms)
    if shape.x0_rows > algorithm.pop:
        raise SettingError(f"x0 has {shape.x0_rows} points, but pop is {algorithm.pop}")
    if swarms:
        swarms.check_against(algorithm.pop, problem.dim)
    parameters = shape.rule.with_defaults(algorithm.parameters())
    plan = choose_plan(shape, hardware, wishes)
    layout, recipe = _following(plan, problem, algorithm, shape, generations)
    return Job(
        problem, algorithm, parameters, generations, first_run, shape, wishes, plan, layout, recipe
    )


def _following(
    plan: Plan, problem: Problem, algorithm: Algorithm, shape: Shape, generations: int
) -> tuple[Layout, KernelSource]:
    layout = lay_out(shape, history_slots(generations), plan.arrays)
    # The parameters' values are arguments, so a sweep over them shares one recipe.
    compiled_in = tuple(algorithm.constants().items())
    parameters = tuple(algorithm.parameters())
    recipe = _recipe(
        problem.objective, problem.maximize, problem.fast_math, parameters, compiled_in, shape, plan
    )
    return layout, recipe


@lru_cache(maxsize=256)
def _recipe(
    objective: Objective,
    maximize: bool,
    fast_math: bool,
    parameters: tuple[str, ...],
    rule_constants: tuple[tuple[str, bool | int], ...],
    shape: Shape,
    plan: Plan,
) -> KernelSource:
    constants = {
        "LANES": plan.lanes,
        "CHUNKS": plan.chunks,
        "SEATS": plan.seats,
        "KNOWN_DIM": plan.known_dim,
        "MAX_BLOCK": plan.max_block,
        "COMMON_BOUNDS": shape.common_bounds,
        "SHIFTED": shape.shifted,
        "INTEGERS": shape.integers,
        "MAXIMIZING": maximize,
        "MULTISWARM": shape.swarms is not None,
        "SLICED": isinstance(shape.swarms, SlicedSwarms),
        "IN_TURNS": shape.hosted,
        "ON_CHIP": plan.on_chip,
        **dict(rule_constants),
    }
    switches = {
        "CLUSTER": plan.cluster,
        "ASYNCHRONOUS": plan.asynchronous,
        "FAST_MATH": fast_math,
        "OF_TERMS": objective.kind == "term",
        "OF_SAMPLES": objective.kind == "sample",
        "WHOLE_POINT": shape.whole_point,
        "CONSTRAINED": shape.constrained,
        "CONSTRAINT_COUNT": shape.constraints,
        "INEQUALITY_COUNT": objective.inequalities,
    }
    return KernelSource.of(
        "swarm.cu.j2",
        real="float" if shape.dtype == np.float32 else "double",
        constants=tuple(constants.items()),
        switches=tuple(switches.items()),
        objective=objective.source,
        system_headers=objective.system_headers,
        rule=shape.rule.source,
        parameters=parameters if shape.rule.defaults is None else None,
        rule_switches=shape.rule.switches,
        declared=shape.rule.declared,
        engine=(plan.source, *plan.companions),
        swarm_bytes=ctypes.sizeof(swarm_struct(shape.dtype)),
    )
