"""`load` and `save`: which reader or writer a name, a file or a problem needs."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from numpy.typing import ArrayLike

from sso.checks import one_of, whole_number
from sso.discrete.formats import orlib, qaplib, tsplib
from sso.discrete.formats.text import Text, load_text, row_of, write_text
from sso.discrete.neighbourhoods import Solution
from sso.discrete.problems.base import Problem
from sso.discrete.problems.golomb import Golomb
from sso.discrete.problems.knapsack import Knapsack
from sso.discrete.problems.perceptron import Perceptron
from sso.discrete.problems.qap import QAP
from sso.discrete.problems.tsp import TSP
from sso.discrete.problems.weierstrass import Weierstrass
from sso.errors import SettingError, SettingTypeError

PathLike = str | os.PathLike[str]

GENERATED = {"golomb": "golomb:12", "ppp": "ppp:73x73", "weierstrass": "weierstrass:10"}

_START = 2**16  # characters that tell a format


def load(source: PathLike, index: int = 0) -> Problem:
    """An instance of TSPLIB, QAPLIB or OR-Library, or a name: golomb:12, ppp:73x73, weierstrass:10.

    A file may be gzipped, and its content tells its format. `index` counts from 0, and picks one of
    a file's knapsacks, or one of the endless instances of a `ppp`.
    """
    index = whole_number("index", index, 0)
    is_name = isinstance(source, str) and not os.path.exists(source)
    if is_name and (named := re.fullmatch(r"([A-Za-z]{2,}):([^/]*)", str(source))):
        problem = _generated(named[1].lower(), named[2].lower(), index)
    else:
        path = _path_of(source)
        if path.suffix == ".cu":
            raise SettingError(f"{path} needs its size and data: use sso.CustomProblem, or --n")
        problem = _from_text(load_text(path), index)
    if index and not isinstance(problem, Perceptron | Knapsack):
        raise SettingError(f"{source} is one problem, so index must be 0, not {index}")
    return problem


def save(problem: Problem, path: PathLike, matrix_format: str | None = None) -> None:
    """Writes a TSP, a QAP or a knapsack as its library does, gzipped if the name ends in .gz."""
    if isinstance(problem, TSP):
        lines = tsplib.instance_lines(problem, matrix_format)
    elif matrix_format is not None:
        raise SettingError("only a TSP takes a matrix_format")
    elif isinstance(problem, QAP):
        lines = qaplib.instance_lines(problem)
    elif isinstance(problem, Knapsack):
        lines = orlib.problem_lines(problem)
    else:
        raise SettingTypeError(
            f"only a TSP, a QAP or a knapsack has a file format, not {problem!r}"
        )
    write_text(_path_of(path), lines)


def load_solution(problem: Problem, path: PathLike) -> Solution:
    """From a TSPLIB tour, a QAPLIB solution, or a plain list of the entries."""
    text = load_text(_path_of(path))
    if isinstance(_checked(problem), TSP) and _has_keywords(text):
        return tsplib.read_tour(text, problem.n)
    if isinstance(problem, QAP):
        return qaplib.read_solution(text, problem)
    numbers = text.numbers()
    values = numbers.require(problem.n, "the solution")
    if problem.space.is_permutation:
        return numbers.permutation(slice(None), int(values.min() != 0), "the entry")
    try:
        return problem.checked(values)
    except SettingError as error:
        raise SettingError(f"{text.path}: {error}") from None


def save_solution(problem: Problem, x: ArrayLike, path: PathLike) -> None:
    """As `load_solution` reads it, gzipped if the name ends in .gz."""
    x = _checked(problem).checked(x)
    if isinstance(problem, TSP):
        lines = tsplib.tour_lines(problem, x)
    else:
        lines = qaplib.solution_lines(problem, x) if isinstance(problem, QAP) else [row_of(x)]
    write_text(_path_of(path), lines)


def _from_text(text: Text, index: int) -> Problem:
    if _has_keywords(text) and not orlib.has_headings(text):
        return tsplib.read_instance(text)
    errors = []
    for read in _readers_of_numbers(text):
        try:
            found = read(text)
            break
        except SettingError as error:
            errors.append(error)
    else:
        raise errors[0]
    return found if isinstance(found, QAP) else orlib.read_problem(found, index)


def _readers_of_numbers(text: Text) -> list[Callable[[Text], QAP | list[orlib.Entry]]]:
    """By the first lines. A damaged file gets the first reader's error."""
    lines = [line.split() for line in text.content[:_START].split("\n") if line.strip()]
    first, second, third = [*lines, [], [], []][:3]
    has_count_and_sizes = len(first) == 1 and len(second) == 3 and second[0] != "0"
    # One that is cut short could have just as many numbers as a QAP.
    if orlib.has_headings(text) or (has_count_and_sizes and len(third) != 3):
        return [orlib.find_problems]
    if len(first) == 3 or (has_count_and_sizes and first != ["3"]):
        return [orlib.find_problems, qaplib.read_instance]
    return [qaplib.read_instance, orlib.find_problems]


def _generated(family: str, size: str, index: int) -> Problem:
    example = GENERATED[one_of("problem", family, GENERATED)]
    found = re.fullmatch(r"(\d{1,18})x(\d{1,18})" if family == "ppp" else r"(\d{1,18})", size)
    if not found:
        raise SettingError(f"write the size of {family} as in {example}, not as {size!r}")
    if family == "ppp":
        return Perceptron.generate(int(found[1]), int(found[2]), index)
    return Golomb(int(found[1])) if family == "golomb" else Weierstrass(int(found[1]))


def _has_keywords(text: Text) -> bool:
    return bool(re.match(r"\s*[A-Za-z]", text.content))


def _path_of(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise SettingTypeError(f"this must be a problem's name or a path, not {given!r:.80}")
    return Path(given)


def _checked(problem: object) -> Problem:
    if not isinstance(problem, Problem):
        raise SettingTypeError(f"the first argument must be a problem, not {problem!r:.80}")
    return problem
