"""A mapping gives each operation of a generation a place: one thread, all cores or the GPU."""

import itertools
from collections import abc
from collections.abc import Sequence
from typing import NamedTuple

from sso.checks import one_of
from sso.errors import SettingError, SettingTypeError

THREAD, CORES, GPU = PLACES = ("thread", "cores", "gpu")
FUSED = "fused"  # the one operation of the fused engine


class Mapping(NamedTuple):
    operations: tuple[str, ...]
    places: tuple[str, ...]

    def __str__(self) -> str:
        return ",".join(f"{operation}={place}" for operation, place in self.as_dict().items())

    def as_dict(self) -> dict[str, str]:
        return dict(zip(self.operations, self.places, strict=True))

    @property
    def fused(self) -> bool:
        return self.operations == (FUSED,)

    @property
    def uses_gpu(self) -> bool:
        return GPU in self.places


MappingLike = str | abc.Mapping[str, str] | Sequence[str] | Mapping


def fused_on(place: str) -> Mapping:
    return Mapping((FUSED,), (place,))


def all_on(place: str, operations: tuple[str, ...]) -> Mapping:
    return Mapping(operations, (place,) * len(operations))


def every_mapping(operations: tuple[str, ...], with_gpu: bool) -> list[Mapping]:
    """And the fused engine on each back end. It uses fewer cores by itself where that pays."""
    places = PLACES if with_gpu else (THREAD, CORES)
    placed = itertools.product(places, repeat=len(operations))
    return [*(Mapping(operations, each) for each in placed), *map(fused_on, places[1:])]


def as_mapping(mapping: MappingLike, operations: tuple[str, ...]) -> Mapping:
    """From "step=cores,update=gpu", a dict, the places in order, or one place for all."""
    pairs = _pairs(mapping, operations)
    named = [one_of("operation", name, (*operations, FUSED)) for name, _ in pairs]
    places = dict(zip(named, (one_of("place", place, PLACES) for _, place in pairs), strict=True))
    if named == [FUSED]:
        return fused_on(places[FUSED])
    if sorted(named) != sorted(operations):
        raise SettingError(
            f"a mapping names each of {', '.join(operations)} once, or only {FUSED}; "
            f"this one names {', '.join(named) or 'none'}"
        )
    return Mapping(operations, tuple(places[name] for name in operations))


def _pairs(mapping: MappingLike, operations: tuple[str, ...]) -> list[tuple[str, str]]:
    if isinstance(mapping, Mapping):
        mapping = mapping.as_dict()
    if isinstance(mapping, abc.Mapping):
        return list(mapping.items())
    words = mapping.replace(" ", "").split(",") if isinstance(mapping, str) else mapping
    if not (isinstance(words, list | tuple) and all(isinstance(word, str) for word in words)):
        raise SettingTypeError(
            f"mapping must be a text such as '{all_on(CORES, operations)}', a dict or a list of "
            f"places, not {mapping!r}"
        )
    if any("=" in word for word in words):
        return [(word.partition("=")[0], word.partition("=")[2]) for word in words]
    if list(words) == [FUSED]:
        raise SettingError(f"say where the fused engine runs: {fused_on(CORES)} or {fused_on(GPU)}")
    if len(words) not in (1, len(operations)):
        raise SettingError(
            f"mapping needs one place, or one for each of {', '.join(operations)}; "
            f"it has {len(words)}"
        )
    return list(zip(operations, itertools.cycle(words)))
