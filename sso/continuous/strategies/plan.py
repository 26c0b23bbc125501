"""Launches kernels/strategies/engine/engine.cu, and declares what it keeps on the device."""

import ctypes
from collections.abc import Iterator

from sso.continuous.engines.layouts import Spread, best_of, spreads
from sso.continuous.engines.plan import (
    Hosted,
    Launch,
    LaunchOptions,
    Plan,
    ceil_div,
    chunks_in_row,
    power_of_two_from,
    useful_lanes,
)
from sso.continuous.engines.teams import WARP
from sso.continuous.state import Signature
from sso.continuous.strategies.layout import MOST_ARRAYS, Layout, layout_of
from sso.continuous.strategies.rehearsal import alarms_of
from sso.errors import SettingError
from sso.runtime.backend import RESERVED_SHARED, Hardware
from sso.runtime.state import BYTE, DOUBLE, I64, INT, U32, U64, Array, CType, Field, record

LARGEST_BLOCK = 512  # so that a thread has 128 registers, and a multiprocessor as many threads
_SCORING_BLOCK = 256
_MOST_FOR_A_BLOCK = 256  # individuals, whose pairs one block compares faster than several do

# A generation that takes two launches waits about so long for the host.
_CYCLES_OF_TWO_LAUNCHES = 30_000
_CYCLES_FOR_A_TERM = 0.25  # of a light objective, in a full block

STRATEGY_STATUS = record(
    "StrategyStatus",
    Field("seconds_for_a_row", DOUBLE, "that a CPU thread takes to score one"),
    Field("parents", INT),
    Field("follows_budget", INT, "whether the strategy has asked what share is spent"),
)
_OFFSETS = CType(
    "ArrayOffsets",
    ctypes.c_int32 * MOST_ARRAYS,
    f"struct ArrayOffsets {{ int offset[{MOST_ARRAYS}]; }};",
)


class StrategyPlan(Plan):
    """The resident form scores its own points. The staged form shares that among many blocks."""

    source = "strategies/engine/engine.cu"
    last_resort = True

    def __init__(self, signature: Signature, hardware: Hardware, options: LaunchOptions) -> None:
        self.layout = layout = layout_of(signature)
        self.most_pop, self._runs = layout.most_pop, signature.runs
        self.resident = not signature.hosted and options.engine != "staged"
        self._shared_bytes = self._scoring_bytes = room = 0
        self._team = _blocks_in_a_team(signature, layout, hardware, options)
        self.resident &= self._team == 1
        if signature.objective.objectives:  # a neighbourhood follows a first population of one
            signature = signature._replace(pop=layout.most_pop)
        if hardware.warp == 1:
            self.lanes = self.max_block = bound = 1
            self._threads = self._scoring_threads = hardware.processors
            self._parts = ceil_div(hardware.processors, signature.runs)
        else:
            bound, room = LARGEST_BLOCK, self._fit_gpu(signature, hardware, options)
        if self._team > 1:
            self._threads, room = options.block_size or LARGEST_BLOCK, 0
        in_shared, state_in_shared = layout.first_arrays(room) if room > 0 else (0, 0)
        self.chunks = power_of_two_from(chunks_in_row(signature, self.lanes))
        if signature.objective.in_python:
            self.chunks = 1  # nothing is scored here, so one compile serves every size
        if not signature.hosted:
            self.engine, self.form = ("fused", "resident") if self.resident else ("staged",) * 2
        self.defined = (
            ("WARP", hardware.warp),
            ("RESIDENT", int(self.resident)),
            ("STRATEGY_BLOCK", max(bound, self._threads * (hardware.warp > 1))),
            ("MOST_ARRAYS", MOST_ARRAYS),
            ("ARRAYS_IN_SHARED", f"{in_shared:#x}ull"),
        )
        self.members += _members(signature, layout, self.resident)
        if count := signature.objective.objectives:
            row = signature.objective.constraints if signature.in_stages else count
            is_team = self._team > 1
            self.defined += ("GRID_TEAM", int(is_team)), ("OBJECTIVE_ROW", row)
            self.members += (
                Array(
                    "objectives", signature.real, (signature.runs * layout.most_pop, row), "of x"
                ),
                Array("mailboxes", U64, (signature.runs * self._team,), "for a team's barriers"),
                Array("spare_order", INT, (signature.runs, 2 * layout.most_pop), used=is_team),
                Field("maximized", U32, "a bit for each objective"),
            )
        self.members += (
            Field("shared_at", INT, "where the arrays begin in shared memory", self._shared_bytes),
            Field("shared_bytes", INT, "of the state", state_in_shared),
        )
        self._shared_bytes += state_in_shared

    def _fit_gpu(self, signature: Signature, hardware: Hardware, options: LaunchOptions) -> int:
        """Gives the shared memory that is left for the state."""
        runs, pop = signature.runs, signature.pop
        together = min(ceil_div(runs, hardware.processors), LARGEST_BLOCK // WARP)
        if pop == self.most_pop:  # taking turns in shared memory beats all at once in global memory
            fitting = hardware.shared_bytes // (self.layout.state_bytes + RESERVED_SHARED)
            together = min(together, max(1, fitting))
        # Beside a generation's variables, a matrix among the state brings work too.
        items = max(pop * signature.stride, self.layout.state_bytes * pop // self.most_pop // 64)
        wanted = power_of_two_from(max(WARP, items))
        most = LARGEST_BLOCK // power_of_two_from(together)
        self._threads = block = options.block_size or min(wanted, most)
        room = hardware.shared_bytes_for(together)
        may_spread = options.engine == "auto"

        if not signature.in_stages:
            terms = signature.stride * signature.objective.work_per_variable + signature.samples
            is_heavy = pop * terms * _CYCLES_FOR_A_TERM > _CYCLES_OF_TWO_LAUNCHES
            if may_spread and is_heavy and 2 * runs <= hardware.processors:
                self.resident = False
            lanes = min(WARP, useful_lanes(signature)) if not signature.whole_point else 1
            if self.resident and not signature.samples:
                lanes = min(lanes, power_of_two_from(block // pop + 1) // 2 or 1)
            self.lanes, self.max_block = options.lanes or lanes, max(block, LARGEST_BLOCK)
            self._scoring_threads = options.block_size or _SCORING_BLOCK
            self._parts = ceil_div(pop * self.lanes, self._scoring_threads)
            return room

        spread = best_of(spreads(signature, hardware, options, runs, pop))
        if self.resident:
            fixed = options._replace(block_size=options.block_size or most)
            alone = spreads(signature, hardware, fixed, runs, pop, most_blocks=1)
            slowest = spread.cycles + _CYCLES_OF_TWO_LAUNCHES
            self.resident = bool(alone) and (not may_spread or alone[0].cycles <= slowest)
            spread = alone[0] if self.resident else spread
        self._take(spread, runs)
        return room - self._shared_bytes

    def _take(self, spread: Spread, runs: int) -> None:
        self.batching = batching = spread.batching
        self.lanes, self.max_block, self._parts = 1, spread.max_block, spread.blocks
        self._scoring_threads, self._scoring_bytes = batching.block, batching.shared_bytes
        self.blocks = runs * self._parts
        self.members += batching.members(self.blocks)
        if self.resident:
            self._threads, self._shared_bytes = batching.block, batching.shared_bytes

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        if first == 0:
            yield self.for_each_particle("start_runs")
        if self.resident:
            yield self._stepping(first, last)
            return
        for generation in range(first, last + 1):
            yield self.for_each_particle("evaluate_particles")
            yield self._stepping(generation, generation)

    def for_each_particle(self, kernel: str) -> Launch:
        if kernel != "evaluate_particles":
            return Launch(kernel, self._runs * self._team, self._threads, 0, 0, self._team > 1)
        blocks = self._runs * self._parts
        return Launch(kernel, blocks, self._scoring_threads, 0, 0, False, self._scoring_bytes)

    def _stepping(self, first: int, last: int) -> Launch:
        launch = StrategyPlan.for_each_particle(self, "run_strategy")
        return Launch(*launch[:3], first, last, launch.cooperative, self._shared_bytes)


class HostedStrategyPlan(Hosted, StrategyPlan):
    def for_each_particle(self, kernel: str) -> Launch:
        return StrategyPlan.for_each_particle(self, kernel)

    def launches(self, first: int, last: int) -> Iterator[Launch]:
        if first == last > 0:  # each `tell`; the general way takes a twentieth of its time
            return self._accepting(first - 1)
        return super().launches(first, last)

    def _accepting(self, generation: int) -> Iterator[Launch]:
        yield self._stepping(generation, generation)

    def _proposing(self, generation: int) -> Iterator[Launch]:
        if generation == 0:
            yield self.for_each_particle("start_runs")


def plan_strategy(signature: Signature, hardware: Hardware, options: LaunchOptions) -> StrategyPlan:
    forms = (None,) if signature.hosted else (None, "resident", "staged")
    if options.form not in forms or options.engine not in ("auto", "fused", "staged"):
        raise SettingError(
            "a strategy runs in the resident or the staged form, or hosted if Python scores its "
            "points; leave form, model and mapping unset"
        )
    if (options.lanes or 1) > WARP and not signature.in_stages:
        raise SettingError(f"lanes must be at most {WARP} for a strategy, not {options.lanes}")
    return (HostedStrategyPlan if signature.hosted else StrategyPlan)(signature, hardware, options)


def _blocks_in_a_team(
    signature: Signature, layout: Layout, hardware: Hardware, options: LaunchOptions
) -> int:
    """With several objectives, the work grows with the square of the population."""
    may_spread = hardware.warp > 1 and hardware.cooperative and options.engine != "fused"
    if not (signature.objective.objectives and may_spread and layout.most_pop > _MOST_FOR_A_BLOCK):
        return 1
    wanted = ceil_div(2 * layout.most_pop * WARP, LARGEST_BLOCK)
    return max(1, min(hardware.processors // signature.runs, wanted))


def _members(signature: Signature, layout: Layout, resident: bool) -> tuple[Array | Field, ...]:
    runs, rows, hosted = signature.runs, signature.runs * layout.most_pop, signature.hosted
    alarms, reads = alarms_of(signature.rule.path), layout.reads_constraints
    if reads and signature.objective.objectives:
        raise SettingError("a strategy for several objectives cannot set READS_CONSTRAINTS")
    return (
        Array("state", BYTE, (runs, layout.state_bytes), "as layout.py has it", saved=True),
        Array("strategy_status", STRATEGY_STATUS, (runs,)),
        Array("strategy_alarms", INT, (len(alarms),), initial=0, alarms=alarms),
        Array("score", signature.score, (rows,), "of x", not resident),
        Array("points", signature.real, (rows, signature.dim), "for Python", hosted),
        Array("excess", signature.real, (rows, signature.compiled_sides), used=reads),
        Array("python_excess", signature.real, (rows, signature.python_sides), used=reads),
        Field("python_sides", INT, value=signature.python_sides),
        Array("first_row", I64, (runs,), "of each run in those two", hosted, initial=0),
        Field("array_at", _OFFSETS, value=layout.offsets),
        Field("numbers_at", INT, value=layout.numbers_at),
        Field("state_bytes", INT, value=layout.state_bytes),
        Field("first_pop", INT, "`pop` is the largest", layout.pop),
        Field("quota", I64, "after so many evaluations in a launch, a run pauses", 1),
        Field("slice_nanoseconds", I64, "or after so long, unless this is 0"),
    )
