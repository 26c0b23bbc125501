# FORWARD
from sso.discrete.request import (
    DEFAULT_GENERATIONS,
    DEFAULT_GENERATIONS_OF_ANTS,
    default_name,
    settle,
)

__all__ = ["DEFAULT_GENERATIONS", "DEFAULT_GENERATIONS_OF_ANTS", "default_name", "settle"]
