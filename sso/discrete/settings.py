# FORWARD
from sso.discrete.algorithms import Solver

__all__ = ["Solver"]
