# FORWARD
from sso.continuous.mappings.prediction import cpu_is_quicker as cpu_is_quicker

_folder = None
