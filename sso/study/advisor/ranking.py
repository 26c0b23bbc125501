"""Ranks the mappings by a model, and finds the populations at which the winner changes."""

from typing import NamedTuple

from sso.continuous.calibration.model import Model
from sso.continuous.calibration.timings import Time
from sso.continuous.layout import MOST_PARTICLES
from sso.continuous.mapping import Mapping

# A rival must be this much quicker before it counts as a new winner, and not as noise.
CLEAR_LEAD = 1.1
LEAST_POP, MOST_POP = 4, 2**24


class Change(NamedTuple):
    pop: int
    mapping: Mapping


def ranked(model: Model, mappings: list[Mapping]) -> list[tuple[Mapping, Time]]:
    """Those that fit in memory, the quickest first."""
    times = [(mapping, model.time(mapping)) for mapping in mappings if model.fits(mapping)]
    return sorted(times, key=lambda pair: pair[1].seconds)


def changes_of_winner(model: Model, mappings: list[Mapping]) -> list[Change]:
    """The nearest below and above this population, where there is one."""
    winner, pop = ranked(model, mappings)[0][0], model.shape.pop
    most = min(MOST_POP, MOST_PARTICLES // model.shape.runs)

    def times_at(pop: int, among: list[Mapping]) -> dict[Mapping, Time]:
        return dict(ranked(model._replace(shape=model.shape._replace(pop=pop)), among))

    def beats(rival: Mapping, pop: int, lead: float) -> bool:
        times = times_at(pop, [rival, winner])
        if rival not in times or winner not in times:
            return rival in times
        return times[rival].seconds * lead < times[winner].seconds

    changes = []
    smaller = [each for k in range(1, 31) if (each := pop >> k) >= LEAST_POP]
    larger = [each for k in range(1, 31) if (each := pop << k) <= most]
    for pops in (smaller, larger):
        for steps, far in enumerate(pops):
            rival = next(iter(times_at(far, mappings)), None)
            if rival is None or not beats(rival, far, CLEAR_LEAD):
                continue
            near = next(each for each in [*pops[:steps][::-1], pop] if not beats(rival, each, 1))
            while abs(far - near) > max(1, far // 200):
                middle = (near + far) // 2
                near, far = (near, middle) if beats(rival, middle, 1) else (middle, far)
            changes.append(Change(int(float(f"{far:.2g}")), rival))
            break
    return changes
