"""QAPLIB's files. An instance is n and two matrices; a solution n, a cost and a permutation."""

import math
import re
import warnings

import numpy as np

from sso.discrete.formats.text import Text, plain_name, row_of, shortened
from sso.discrete.neighbourhoods import Solution
from sso.discrete.problems.qap import MOST_FACILITIES, QAP
from sso.errors import SettingError, SizeError


def read_instance(text: Text) -> QAP:
    first = re.match(r"\s*((\S+)[^\n]*)", text.content)
    assert first, "a text is never empty"
    if not re.fullmatch(r"\+?0*[1-9]\d{0,17}", first[2], re.ASCII):
        cause = f"a QAPLIB instance begins with its size, and not with {shortened(first[2])}"
        raise text.error(first.start(1), cause)
    n = int(first[2].lstrip("+0"))
    if n > MOST_FACILITIES:
        cause = f"there may be at most {MOST_FACILITIES:,} facilities, not {n:,}"
        raise text.error(first.start(1), cause, SizeError)
    numbers = text.numbers()
    if n > 1 and len(numbers.values) == n + 2:
        raise numbers.error(0, "this looks like a solution, and not like an instance")
    # Some collections write the best known cost after the size.
    has_cost = len(first[1].split(maxsplit=2)) == 2 and len(numbers.values) == 2 * n * n + 2
    values = numbers.require(2 * n * n, f"the pair of {n} x {n} matrices", 1 + has_cost)
    a, b = values.reshape(2, n, n)
    try:
        return QAP(a, b, plain_name(text.path))
    except SettingError as error:
        raise type(error)(f"{text.path}: {error}") from None


def read_solution(text: Text, problem: QAP) -> Solution:
    """It may count from 0 or from 1. If only its inverse has the listed cost, that is meant."""
    numbers, n = text._replace(content=text.content.replace(",", " ")).numbers(), problem.n
    if len(numbers.values) == n:  # the permutation alone
        return numbers.permutation(slice(None), int(numbers.values.min() != 0), "the location")
    if len(numbers.values) and numbers.values[0] != n:
        raise numbers.error(0, f"it is for {numbers.values[0]:.15g} facilities, not {n}")
    listed, *places = numbers.require(n + 1, "the cost and the permutation", 1).tolist()
    x = numbers.permutation(slice(2, None), int(min(places) != 0), "the location")
    for each in (x, np.argsort(x)):
        cost = problem.cost(each)
        if math.isclose(cost, listed, rel_tol=1e-9) if isinstance(cost, float) else cost == listed:
            return each
    place = text.place(numbers.offset(1))
    message = f"{place}: it lists the cost {listed}, but its permutation costs {problem.cost(x)}"
    warnings.warn(message, RuntimeWarning, stacklevel=3)
    return x


def instance_lines(problem: QAP) -> list[str]:
    return [str(problem.n), "", *map(row_of, problem.a), "", *map(row_of, problem.b)]


def solution_lines(problem: QAP, x: Solution) -> list[str]:
    return [f"{problem.n} {problem.cost(x)}", row_of(x + 1)]
