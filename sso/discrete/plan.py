# FORWARD
from sso.discrete.request import FORMS, MEMORIES
from sso.discrete.request import _checked_options as check_wishes

__all__ = ["FORMS", "MEMORIES", "check_wishes"]
