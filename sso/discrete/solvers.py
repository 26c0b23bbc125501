"""The algorithms of `solve`, by name."""

from typing import Any

from sso.checks import one_of
from sso.discrete.algorithms import ILS, HillClimb, Memetic, Tabu
from sso.discrete.ants.settings import ACO
from sso.discrete.settings import Solver

SEARCHES: dict[str, type[Solver]] = {
    kind.name: kind for kind in (HillClimb, Tabu, ILS, Memetic, ACO)
}


def as_search(algorithm: str | Solver) -> Solver:
    if isinstance(algorithm, Solver):
        return algorithm
    return SEARCHES[one_of("algorithm", algorithm, SEARCHES)]()


def from_description(description: dict[str, Any]) -> Solver:
    settings = dict(description)
    return SEARCHES[settings.pop("name")](**settings)
