# FORWARD
from sso.continuous.mappings.known_answers import COSTS as COSTS
