"""The settings that suit a problem, for whatever the user leaves open."""

from typing import NamedTuple

from sso.discrete.neighbourhoods import Space

# In the work of a light move, such as one of the QAP's.
_WORK_FOR_ONE_SEARCH = 2**20  # a scan this long keeps a whole card busy
_WORK_OF_A_WALK = 2**30  # at most, since a checkpoint holds only whole generations
_WORK_OF_A_SCAN_BY_ALL = 3 * 2**20


class Advice(NamedTuple):
    """None of it depends on the hardware, or a seed would not decide the result."""

    algorithm: str
    search: str  # within ils and memetic
    pop: int
    doubling: int
    steps: int
    tenure: tuple[int, int]
    kick: int
    crossover: float
    tabu_restart: int
    idle_restart: int  # of ils and memetic


def affordable_steps(wanted: int, work: float) -> int:
    return max(8, min(wanted, int(_WORK_OF_A_WALK / max(work, 1))))


def power_of_two_within(wanted: float, least: int, most: int) -> int:
    return 1 << int(min(max(wanted, least), most)).bit_length() - 1


def general_advice(space: Space, work: float) -> Advice:
    """`work` is that of one scan."""
    n, work = space.n, max(work, 1)
    wanted = min(max(_WORK_OF_A_SCAN_BY_ALL / work, 128), n * n)
    return Advice(
        algorithm="ils",
        search="tabu",
        pop=1 if work >= _WORK_FOR_ONE_SEARCH else power_of_two_within(wanted, 16, 2048),
        doubling=32,
        steps=affordable_steps(4 * n, work),
        tenure=(1, max(2, min(n // 4, 20))),
        kick=max(2, min(n // 4, 50)),
        crossover=0.5,
        tabu_restart=0,
        idle_restart=100,
    )
