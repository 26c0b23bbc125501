"""Times a Python objective itself. That is never cached, since what it reads may change."""

import numpy as np

from sso.continuous.calibration.model import PythonCost
from sso.continuous.calibration.timings import Point, Time, Timings
from sso.continuous.task import Task
from sso.study.advisor.probes import seconds_each, seconds_of

_ENOUGH_SECONDS = 0.05
_MOST_VARIABLES = 2**23
_REPEATS = 3


def time_function(task: Task, points_in_a_generation: int) -> PythonCost | None:
    function, problem = task.function, task.problem
    if function is None:
        return None
    lower, upper = problem.box.asked.T
    rng = np.random.default_rng(1)

    def sample(count: int) -> float:
        drawn = rng.uniform(lower, upper, (count, problem.dim)).astype(problem.dtype)
        points = problem.box.rounded(drawn)

        def repeat(times: int) -> None:
            for _ in range(times):
                function.evaluate(points.copy(), [])

        return seconds_each(repeat)

    found: list[Point] = []
    with function.ready():
        count = function.at_once
        first = seconds_of(lambda: sample(count))  # it may start workers, or compile
        while True:
            times = [sample(count)]
            times += [sample(count) for _ in range(_REPEATS - 1) if times[0] < 4 * _ENOUGH_SECONDS]
            found.append(Point(1, count, float(np.median(times)), float(np.ptp(times)) / 2))
            large = count >= points_in_a_generation or count * problem.dim > _MOST_VARIABLES
            if large or times[0] >= _ENOUGH_SECONDS:
                break
            count = min(4 * count, points_in_a_generation)
    start = Time(first).less(Time(found[0].seconds)) if function.at_once > 1 else Time(0)
    return PythonCost(Timings(found), start)
