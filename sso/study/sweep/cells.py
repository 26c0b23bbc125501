"""A cell: one combination of levels. A branch: all cells of one objective and one algorithm."""

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sso.study.sweep.heads import Head
from sso.study.sweep.keywords import OF_BOOKKEEPING
from sso.study.sweep.levels import Label, Level, as_text, canonical


class Branch(NamedTuple):
    subject: str  # "objective" or "problem"
    heads: dict[str, Head]
    levels: dict[str, Sequence[Level]]  # the last changes fastest
    defaults: dict[str, Label]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.levels.values()))

    def combinations(self) -> Iterator[dict[str, Level]]:
        for number in range(self.size):
            chosen = {}
            for name, levels in reversed(self.levels.items()):
                number, index = divmod(number, len(levels))
                chosen[name] = levels[index]
            yield dict(reversed(chosen.items()))


class Cell(NamedTuple):
    position: int
    branch: Branch
    levels: dict[str, Level]

    def value(self, name: str, default: Any = None) -> Any:
        return self.levels[name].value if name in self.levels else default

    @property
    def labels(self) -> dict[str, Label]:
        return {name: level.label for name, level in self.levels.items()}

    @property
    def runs(self) -> range:
        first = self.value("first_run", 0)
        return range(first, first + self.value("runs", 1))

    @property
    def identity(self) -> dict[str, Label]:
        """Without defaults, so naming one is no change, nor is a later version's new setting."""
        labels = {name: canonical(level.label) for name, level in self.levels.items()}
        return {
            name: label
            for name, label in labels.items()
            if name not in OF_BOOKKEEPING and label != self.branch.defaults.get(name)
        }

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.identity, sort_keys=True).encode()).hexdigest()[:20]

    def __str__(self) -> str:
        return in_words(self.labels)


def in_words(labels: dict[str, Label]) -> str:
    shown = ((name, label) for name, label in labels.items() if label is not None)
    return ", ".join(f"{name} {as_text(label)}" for name, label in shown)
