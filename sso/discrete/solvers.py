# FORWARD
from sso.discrete.request import SEARCHES, as_search

__all__ = ["SEARCHES", "as_search"]
