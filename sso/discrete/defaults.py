"""What `solve` chooses where the caller does not: the algorithm, its settings and the budget."""

from sso.discrete.algorithms import LocalSearch
from sso.discrete.ants.plan import terrain_for
from sso.discrete.ants.settings import ACO
from sso.discrete.problems.base import Problem
from sso.discrete.settings import Solver
from sso.discrete.solvers import as_search
from sso.errors import SizeError

DEFAULT_GENERATIONS = 100
DEFAULT_WORK = 2 * 10**9  # in light moves
DEFAULT_GENERATIONS_OF_ANTS = 1000

_MOST_MOVES = 2**40  # in a neighbourhood


def settle(problem: Problem, asked: Solver | None) -> Solver:
    """With every setting chosen."""
    algorithm = asked or as_search(default_name(problem))
    if isinstance(algorithm, ACO):
        return terrain_for(problem).settled(problem, algorithm)
    assert isinstance(algorithm, LocalSearch)
    neighbourhood = problem.neighbourhood(algorithm.neighbourhood)
    return algorithm.settled(problem.advice(neighbourhood), neighbourhood.name)


def default_name(problem: Problem) -> str:
    return problem.default_algorithm or problem.advice(problem.neighbourhood()).algorithm


def default_budget(problem: Problem, settled: Solver, first_pop: int) -> tuple[int, int]:
    """Generations and evaluations. It also refuses a neighbourhood that is too large."""
    if isinstance(settled, ACO):
        work = terrain_for(problem).work_of_an_ant(problem, settled)
        return DEFAULT_GENERATIONS_OF_ANTS, max(DEFAULT_WORK // work, first_pop)
    assert isinstance(settled, LocalSearch)
    moves = problem.space.moves(problem.neighbourhood(settled.neighbourhood))
    if moves > _MOST_MOVES:
        raise SizeError(f"a neighbourhood may have {_MOST_MOVES:,} moves, and this has {moves:,}")
    return DEFAULT_GENERATIONS, max(DEFAULT_WORK // problem.work_of_a_move, first_pop * (moves + 2))
