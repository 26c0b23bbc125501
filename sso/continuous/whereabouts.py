"""Which side has the current copy of each piece of a mapped swarm, and so what must be copied.

A run and a prediction of its time both get their transfers from here.
"""

from typing import NamedTuple

from sso.continuous.engines.mapped import STEPS, Mapped
from sso.continuous.layout import Layout, Shape
from sso.continuous.mapping import GPU
from sso.continuous.rule_files import RuleFile

_BESTS = ("gbest", "gbest_score", "improved_at")  # adjacent, so one copy takes all three
_WHOLE = ("x", "extra", "score", "parents", "history")
_IN_COPIES = ("pbest", "pbest_score")


class Piece(NamedTuple):
    array: str
    offset: int
    size: int


class Transfer(NamedTuple):
    piece: Piece
    to_gpu: bool


class Whereabouts:
    def __init__(self, layout: Layout, rule: RuleFile) -> None:
        self._stale: dict[bool, set[Piece]] = {False: set(), True: set()}  # on the GPU, or not
        self._named = [_pieces(layout, parity) for parity in (0, 1)]
        self._moves_by_scores = rule.peers > 0 or rule.reads_tables
        self._plan_steps(partly=False)

    def let_runs_stop(self) -> None:
        """A step then leaves the rows of some runs as they are, so it needs what it writes too."""
        self._plan_steps(partly=True)

    def before_step(self, step: str, generation: int, on_gpu: bool) -> list[Transfer]:
        """The caller makes these transfers, and then takes the step."""
        return self._use(*self._uses[step, generation % 2], on_gpu)

    def before_host_uses(self, array: str, writing: bool) -> list[Transfer]:
        name = _BESTS[0] if array in _BESTS else array
        pieces = frozenset(each for each in self._named[0].values() if each.array == name)
        return self._use(pieces, pieces if writing else frozenset(), on_gpu=False)

    def _use(
        self, read: frozenset[Piece], written: frozenset[Piece], on_gpu: bool
    ) -> list[Transfer]:
        stale = self._stale[on_gpu]
        needed = [Transfer(piece, on_gpu) for piece in stale & read] if stale else []
        stale -= read
        stale -= written
        self._stale[not on_gpu] |= written
        return needed

    def _plan_steps(self, partly: bool) -> None:
        self._uses = {}
        for parity, named in enumerate(self._named):
            for name, (reads, writes) in STEPS.items():
                if not self._moves_by_scores and name in ("step_particles", "update_velocity"):
                    reads = tuple(each for each in reads if each != "last pbest_score")
                self._uses[name, parity] = (
                    frozenset(named[each] for each in reads + writes * partly if each in named),
                    frozenset(named[each] for each in writes if each in named),
                )


def transfers_in_a_generation(plan: Mapped, layout: Layout, shape: Shape) -> list[Transfer]:
    """Those of a run that is under way."""
    whereabouts = Whereabouts(layout, shape.rule)
    for generation in range(4):
        transfers = []
        for step in plan.steps(generation):
            if shape.hosted and step == "evaluate_particles":
                transfers += whereabouts.before_host_uses("x", writing=False)
                transfers += whereabouts.before_host_uses("score", writing=True)
            else:
                transfers += whereabouts.before_step(step, generation, plan.place_of[step] == GPU)
    return sorted(transfers)


def _pieces(layout: Layout, parity: int) -> dict[str, Piece]:
    """By their names in STEPS, for generations that are even or odd."""
    arrays, offsets = layout.arrays, layout.offsets
    first, last = _BESTS[0], _BESTS[-1]
    pieces = {"bests": Piece(first, 0, offsets[last] - offsets[first] + arrays[last].size)}
    pieces |= {name: Piece(name, 0, arrays[name].size) for name in _WHOLE if name in arrays}
    for name in _IN_COPIES:
        copies = arrays[name].shape[0]
        size = arrays[name].size // copies
        pieces[f"next {name}"] = Piece(name, parity % copies * size, size)
        pieces[f"last {name}"] = Piece(name, (parity - 1) % copies * size, size)
    return pieces
